// The collectives that only move data, and the barrier.
#include <set>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "mpi/conformance/checks.hpp"
#include "mpi/conformance/in_mode.hpp"
#include "mpi/conformance/typed_buffer.hpp"
#include "support/random.hpp"

namespace collscope::conformance {
namespace {

using rules::TypeLayout;

struct Argument {
  void* data;
  int count;
  MPI_Datatype type;
};

struct BlockList {
  std::vector<int> counts;
  std::vector<int> offsets;
};

class Movement {
 public:
  explicit Movement(const Check& check)
      : check_(check),
        call_(check.call),
        group_(check.group),
        count_(check.count),
        is_root_(group_.first_member + group_.rank == call_.root) {}

  bool bcast() const {
    TypedBuffer buffer = make_buffer(1, true);
    const Values message = values_of(0);
    if (is_root_) buffer.fill(message);
    const bool is_sending_group = call_.is_between_groups && group_.first_member == 0;
    const int root = !is_sending_group ? call_.root : is_root_ ? MPI_ROOT : MPI_PROC_NULL;
    call_in_mode(call_, MPI_Bcast, buffer.data(), buffer.count(), buffer.type(), root, group_.comm);
    return buffer.holds(root == MPI_PROC_NULL ? untouched : message);
  }

  // Each group's contributions, in the order of its ranks, are one stream of values.
  bool gather() const {
    const bool receives = is_root_ || !has_root(call_.collective);
    const bool in_place = call_.in_place && receives;
    const int own_blocks = check_.blocks_of(group_.rank);
    const Count first = check_.blocks_before(group_.rank) * count_;
    TypedBuffer input = make_buffer(own_blocks, true);
    TypedBuffer output = make_buffer(receives ? check_.blocks : 0, false);
    const Values own = values_of(group_.first_member, first);
    input.fill(own);
    if (in_place) {
      output.fill([&](Count i) {
        return i >= first && i < first + own_blocks * count_ ? own(i - first) : untouched(i);
      });
    }
    const Argument in = in_place ? ignored(MPI_IN_PLACE, input) : argument(input, own_blocks);
    const Argument out = receives ? argument(output) : ignored(nullptr, output);
    if (call_.collective == Collective::gather) {
      call_in_mode(call_, MPI_Gather, in.data, in.count, in.type, out.data, out.count, out.type,
                   call_.root, group_.comm);
    } else if (call_.collective == Collective::allgather) {
      call_in_mode(call_, MPI_Allgather, in.data, in.count, in.type, out.data, out.count, out.type,
                   group_.comm);
    } else if (const BlockList to = list_blocks(out.count); has_root(call_.collective)) {
      MPI_Gatherv(in.data, in.count, in.type, out.data, to.counts.data(), to.offsets.data(),
                  out.type, call_.root, group_.comm);
    } else {
      MPI_Allgatherv(in.data, in.count, in.type, out.data, to.counts.data(), to.offsets.data(),
                     out.type, group_.comm);
    }
    return input.holds(own) && output.holds(values_of(group_.first_peer));
  }

  bool scatter() const {
    const bool in_place = call_.in_place && is_root_;
    const int own_blocks = check_.blocks_of(group_.rank);
    TypedBuffer input = make_buffer(is_root_ ? check_.blocks : 0, true);
    TypedBuffer output = make_buffer(own_blocks, false);
    input.fill(values_of(0));
    const Argument in = is_root_ ? argument(input) : ignored(nullptr, input);
    const Argument out = in_place ? ignored(MPI_IN_PLACE, output) : argument(output, own_blocks);
    if (const BlockList from = list_blocks(in.count); has_block_counts(call_.collective)) {
      MPI_Scatterv(in.data, from.counts.data(), from.offsets.data(), in.type, out.data, out.count,
                   out.type, call_.root, group_.comm);
    } else {
      call_in_mode(call_, MPI_Scatter, in.data, in.count, in.type, out.data, out.count, out.type,
                   call_.root, group_.comm);
    }
    const Values own = values_of(0, check_.blocks_before(group_.rank) * count_);
    return input.holds(values_of(0)) && output.holds(in_place ? untouched : own);
  }

  bool alltoall() const {
    TypedBuffer input = make_buffer(call_.in_place ? 0 : group_.peers, true);
    TypedBuffer output = make_buffer(group_.peers, false);
    const Values own = values_of(group_.first_member + group_.rank);
    (call_.in_place ? output : input).fill(own);
    const Argument in = call_.in_place ? ignored(MPI_IN_PLACE, input) : argument(input);
    const Argument out = argument(output);
    call_in_mode(call_, MPI_Alltoall, in.data, in.count, in.type, out.data, out.count, out.type,
                 group_.comm);
    return input.holds(own) && output.holds([&](Count i) {
      return support::mix(support::mix(check_.seed, group_.first_peer + i / count_),
                          group_.rank * count_ + i % count_);
    });
  }

  bool alltoallv() const {
    // What each block of this rank's output is: its sender, and its position in that one's input.
    std::vector<std::pair<int, int>> sources;
    for (int peer = 0; peer < group_.peers; ++peer) {
      int before = 0;
      for (int rank = 0; rank < group_.rank; ++rank) before += blocks_between(peer, rank);
      for (int k = 0; k < blocks_between(peer, group_.rank); ++k)
        sources.emplace_back(peer, before + k);
    }
    const auto blocks = static_cast<int>(sources.size());
    TypedBuffer input = make_buffer(call_.in_place ? 0 : blocks, true);
    TypedBuffer output = make_buffer(blocks, false);
    const Values own = values_of(group_.rank);
    (call_.in_place ? output : input).fill(own);
    const Argument in = call_.in_place ? ignored(MPI_IN_PLACE, input) : argument(input);
    const BlockList from = list_blocks(in.count);
    const BlockList to = list_blocks(output.count());
    MPI_Alltoallv(in.data, from.counts.data(), from.offsets.data(), in.type, output.data(),
                  to.counts.data(), to.offsets.data(), output.type(), group_.comm);
    return input.holds(own) && output.holds([&](Count i) {
      const auto [peer, block] = sources[i / count_];
      return support::mix(support::mix(check_.seed, peer), block * count_ + i % count_);
    });
  }

 private:
  // A pair has equally many each way, as a call in place needs.
  int blocks_between(int one, int other) const {
    return call_.layout == TypeLayout::uneven ? (one + other) % 3 : 1;
  }

  Values values_of(int stream, Count first = 0) const {
    return [first, seed = support::mix(check_.seed, stream)](Count i) {
      return support::mix(seed, first + i);
    };
  }

  TypedBuffer make_buffer(int blocks, bool is_input) const {
    using enum TypedBuffer::Form;
    TypedBuffer::Form form = basic;
    if (call_.layout == (is_root_ ? TypeLayout::derived_on_root : TypeLayout::derived_elsewhere)) {
      form = one_element;
    }
    if (call_.layout == TypeLayout::gaps && is_input == (group_.rank % 2 == 0)) form = gaps;
    return {check_.element_bytes == 4 ? MPI_INT : MPI_UNSIGNED_CHAR, form, check_.count, blocks};
  }

  static Argument argument(TypedBuffer& buffer, int blocks = 1) {
    return {buffer.data(), blocks * buffer.count(), buffer.type()};
  }

  // Ranks fill in what MPI ignores differently, so a library that looks at it disagrees with
  // itself.
  Argument ignored(void* data, const TypedBuffer& buffer) const {
    if (group_.rank % 2 == 1) return {data, 0, MPI_DATATYPE_NULL};
    return {data, buffer.count(), buffer.type()};
  }

  // `count` is that of one block.
  BlockList list_blocks(int count) const {
    BlockList list;
    for (int rank = 0, offset = 0; rank < group_.peers; ++rank) {
      const int blocks = call_.collective == Collective::alltoallv
                             ? blocks_between(group_.rank, rank)
                             : check_.blocks_of(rank);
      list.offsets.push_back(offset);
      offset += list.counts.emplace_back(blocks * count);
    }
    return list;
  }

  const Check& check_;
  const rules::ConformanceCall& call_;
  const Group& group_;
  Count count_;
  bool is_root_;
};

}  // namespace

bool check_movement(const Check& check) {
  const Movement movement(check);
  switch (check.call.collective) {
    case Collective::bcast:
      return movement.bcast();
    case Collective::gather:
    case Collective::allgather:
    case Collective::allgatherv:
    case Collective::gatherv:
      return movement.gather();
    case Collective::scatterv:
    case Collective::scatter:
      return movement.scatter();
    case Collective::alltoall:
      return movement.alltoall();
    case Collective::alltoallv:
      return movement.alltoallv();
    default:
      throw InputError(fmt::format("there is no check of {}", name_of(check.call.collective)));
  }
}

// A few ranks write to the late one as they leave, and it must hear nothing before it has entered.
bool check_barrier(const rules::ConformanceCall& call, const Group& world) {
  const int late_rank = call.root;
  constexpr double delay_s = 0.02;
  std::set<int> witnesses{0, world.peers / 2, world.peers - 1, (late_rank + 1) % world.peers};
  witnesses.erase(late_rank);
  int has_heard = 0;
  const double start_s = MPI_Wtime();
  while (world.rank == late_rank && has_heard == 0 && MPI_Wtime() - start_s < delay_s) {
    MPI_Iprobe(MPI_ANY_SOURCE, 0, world.comm, &has_heard, MPI_STATUS_IGNORE);
  }
  call_in_mode(call, MPI_Barrier, world.comm);
  for (const int witness : witnesses) {
    if (world.rank == witness) MPI_Send(nullptr, 0, MPI_BYTE, late_rank, 0, world.comm);
    if (world.rank != late_rank) continue;
    MPI_Recv(nullptr, 0, MPI_BYTE, witness, 0, world.comm, MPI_STATUS_IGNORE);
  }
  return has_heard == 0;
}

}  // namespace collscope::conformance
