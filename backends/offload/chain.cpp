#include "offload/chain.hpp"

#include <cstring>

#include "cpu/reduce_kernels.hpp"
#include "schedule/lowering.hpp"

namespace collscope::offload {

static_assert(COLLSCOPE_FLOAT8_E5M2 == static_cast<int>(Datatype::float8_e5m2) &&
              COLLSCOPE_BXOR == static_cast<int>(Op::bxor));

ScheduleChain::ScheduleChain(const Schedule& schedule, const Call& call, int rank)
    : call_(call), rank_(rank) {
  for (const Step& step : schedule.steps) {
    steps_.push_back(lower(step, schedule));
    scratch_bytes_ =
        std::max(scratch_bytes_, scratch_extent(steps_.back()) * size_bytes(call.datatype));
  }
}

std::vector<Link> ScheduleChain::link(
    const std::function<std::uint64_t(Buffer)>& start_of,
    const std::function<void(const Landings&, Landings&)>& swap) const {
  const Count element_bytes = size_bytes(call_.datatype);
  const auto place = [&](Address it) { return start_of(it.buffer) + it.offset * element_bytes; };
  Landings own;
  Landings theirs;
  for (const Step& step : steps_) {
    for (const Operation& op : step.operations) {
      if (op.is_transfer()) (op.is_outgoing() ? theirs : own)[op.peer].push_back(place(op.to));
    }
  }
  swap(own, theirs);

  const auto free_at = [](int peer) { return static_cast<std::uint32_t>(2 * peer + 1); };
  const auto arrived_from = [](int peer) { return static_cast<std::uint32_t>(2 * peer + 2); };
  std::vector<Link> chain;
  std::map<std::uint32_t, std::uint32_t> counted;
  for (const Step& step : steps_) {
    const auto step_start = static_cast<std::uint32_t>(chain.size());
    for (const Operation& op : step.operations) {
      if (!op.is_transfer() || op.is_outgoing()) continue;
      Link& signal = chain.emplace_back(Link{});
      signal.kind = COLLSCOPE_OP_SIGNAL;
      signal.rank = op.peer;
      signal.after = step_start;
      signal.remote_counter = free_at(rank_);
    }
    for (const Operation& op : step.operations) {
      Link link{COLLSCOPE_OP_AWAIT,
                static_cast<std::uint8_t>(fixed_width(call_.datatype)),
                static_cast<std::uint8_t>(call_.op),
                std::max(op.peer, 0),
                place(op.to),
                place(op.from),
                place(op.right),
                static_cast<std::uint64_t>(op.count * element_bytes),
                step_start,
                0,
                0,
                0};
      if (!op.is_transfer()) {
        link.kind = op.kind == Operation::Kind::reduce ? COLLSCOPE_OP_REDUCE : COLLSCOPE_OP_COPY;
        link.after = static_cast<std::uint32_t>(chain.size());
      } else {
        link.counter = op.is_outgoing() ? free_at(op.peer) : arrived_from(op.peer);
        link.threshold = ++counted[link.counter];
      }
      if (op.is_outgoing()) {
        link.kind = op.count > 0 ? COLLSCOPE_OP_PUT : COLLSCOPE_OP_SIGNAL;
        link.to = theirs[op.peer][link.threshold - 1];
        link.remote_counter = arrived_from(rank_);
      }
      chain.push_back(link);
    }
  }
  return chain;
}

void do_local_work(const Link& link, const std::function<std::byte*(std::uint64_t)>& at) {
  const auto datatype = static_cast<Datatype>(link.datatype);
  if (link.kind == COLLSCOPE_OP_COPY) std::memmove(at(link.to), at(link.from), link.bytes);
  if (link.kind != COLLSCOPE_OP_REDUCE) return;
  cpu::reduce_kernel(datatype, static_cast<Op>(link.op))(
      at(link.to), at(link.from), at(link.right),
      static_cast<Count>(link.bytes) / size_bytes(datatype));
}

}  // namespace collscope::offload
