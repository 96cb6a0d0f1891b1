#include "measure/workspace.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "measure/product_check.hpp"

namespace collscope {

Workspace::Workspace(const Call& call, int rank, Count scratch_bytes, MemorySpace& space)
    : space_(space),
      call_(call),
      rank_(rank),
      element_bytes_(size_bytes(call.datatype)),
      pitch_bytes_(element_bytes_ * call.stride),
      layout_(layout_of(call.problem(), rank)),
      input_(layout_.input_extent * pitch_bytes_, space),
      output_(layout_.output_extent * pitch_bytes_, space),
      scratch_(scratch_bytes, space) {}

std::vector<Workspace::Stretch> Workspace::output_stretches() const {
  const Range output = layout_.output;
  if (output.empty()) return {};
  const Problem problem = call_.problem();
  const Blocks blocks = problem.blocks({Buffer::input, 0, call_.count});
  switch (call_.collective) {
    case Collective::allreduce:
    case Collective::reduce:
      return {{output, ExactData::all_ranks, 0}};
    case Collective::reduce_scatter:
    case Collective::reduce_scatter_block:
      return {{output, ExactData::all_ranks, blocks[rank_].offset}};
    case Collective::scan:
      return {{output, ExactData::first_ranks(rank_ + 1), 0}};
    case Collective::exscan:
      if (rank_ == 0) return {};  // MPI leaves it undefined
      return {{output, ExactData::first_ranks(rank_), 0}};
    case Collective::put:
    case Collective::bcast:
      return {{output, call_.root, 0}};
    case Collective::get:
      return {{output, call_.ranks - 1, 0}};
    case Collective::accumulate:
      return {{output, ExactData::first_ranks(2), 0}};
    case Collective::spmm:
      return {};
    case Collective::scatter:
    case Collective::scatterv:
      return {{output, call_.root, blocks[rank_].offset}};
    default:
      break;
  }
  const bool is_personal =
      call_.collective == Collective::alltoall || call_.collective == Collective::alltoallv;
  std::vector<Stretch> stretches(call_.ranks);
  Count received = 0;
  for (int source = 0; source < call_.ranks; ++source) {
    const Range sent = is_personal ? block_sent(problem, blocks, source, rank_)
                                   : Range{Buffer::input, 0, blocks[source].count};
    stretches[source] = {output.slice(received, sent.count), source, sent.offset};
    received += sent.count;
  }
  return stretches;
}

std::byte* Workspace::start_of(const Range& range) const {
  return (range.buffer == Buffer::input ? input_ : output_).data() + range.offset * pitch_bytes_;
}

std::vector<std::byte> Workspace::one_period(const ExactData& data, const Stretch& stretch) const {
  const Count count = std::min(stretch.range.count, data.period());
  std::vector<std::byte> period(count * element_bytes_);
  data.generate(stretch.rank, stretch.first, count, period.data());
  if (call_.stride == 1) return period;
  // Each buffer has its own filling, so that copying a gap shows.
  std::vector<std::byte> spread(count * pitch_bytes_, stretch.range.buffer == Buffer::input
                                                          ? std::byte{0x5a}
                                                          : std::byte{0xc3});
  for (Count i = 0; i < count; ++i) {
    std::memcpy(&spread[i * pitch_bytes_], &period[i * element_bytes_], element_bytes_);
  }
  return spread;
}

void Workspace::fill(const Range& range, const std::vector<std::byte>& period) const {
  space_.fill(start_of(range), range.count * pitch_bytes_, period);
}

void Workspace::arm(const ExactData& data) const {
  for (const Stretch& stretch : output_stretches()) {
    std::vector<std::byte> poison = one_period(data, stretch);
    for (Count at = 0; at < std::ssize(poison); at += pitch_bytes_) {
      for (Count i = at; i < at + element_bytes_; ++i) poison[i] = ~poison[i];
    }
    fill(stretch.range, poison);
  }
  if (call_.collective == Collective::spmm)
    fill(layout_.output, std::vector(4096, std::byte{0xff}));
  // An accumulate's target stands in for rank 1, since the first ranks' reduction is known.
  const int owner = call_.collective == Collective::accumulate ? std::min(rank_, 1) : rank_;
  fill(layout_.input, one_period(data, {layout_.input, owner, 0}));
  for (const GuardedBuffer* buffer : {&input_, &output_, &scratch_}) buffer->set_guards();
}

std::optional<std::string> Workspace::compare(const ExactData& data, const Stretch& stretch,
                                              const char* what, Count origin) const {
  const std::vector<std::byte> period = one_period(data, stretch);
  const std::optional<Count> at =
      space_.find_difference(start_of(stretch.range), stretch.range.count * pitch_bytes_, period);
  if (!at) return std::nullopt;
  const Count element = stretch.range.offset - origin + *at / pitch_bytes_;
  if (*at % pitch_bytes_ >= element_bytes_) {
    return fmt::format("rank {}: a write into the gap after {} element {}", rank_, what, element);
  }
  const Count start = *at - *at % pitch_bytes_;
  const std::byte* expected = &period[start % std::ssize(period)];
  std::vector<std::byte> actual(element_bytes_);
  space_.read(actual, start_of(stretch.range) + start);
  const bool untouched = std::equal(actual.begin(), actual.end(), expected,
                                    [](std::byte a, std::byte b) { return a == ~b; });
  return fmt::format(
      "rank {}, {} element {}: expected {}, got {}", rank_, what, element,
      format_element(call_.datatype, expected),
      untouched ? "nothing (it was never written)" : format_element(call_.datatype, actual.data()));
}

std::optional<std::string> Workspace::find_fault(const ExactData& data, Count output_shift) const {
  for (Stretch stretch : output_stretches()) {
    stretch.range.offset += output_shift;
    if (auto fault = compare(data, stretch, "output", layout_.output.offset + output_shift)) {
      return fault;
    }
  }
  if (call_.collective == Collective::spmm) {
    if (auto fault =
            find_wrong_product(call_, rank_, data, reinterpret_cast<const float*>(output_.data())))
      return fault;
  }
  if (layout_.input.buffer == Buffer::input) {
    if (auto fault = compare(data, {layout_.input, rank_, 0}, "overwritten input", 0)) return fault;
  }
  for (const auto& [name, buffer] : {std::pair{"input", &input_}, std::pair{"output", &output_},
                                     std::pair{"scratch", &scratch_}}) {
    if (const std::optional<Count> offset = buffer->broken_guard()) {
      return fmt::format("rank {}: a write outside the {} buffer, at byte {}", rank_, name,
                         *offset);
    }
  }
  return std::nullopt;
}

}  // namespace collscope
