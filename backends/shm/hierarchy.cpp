#include "shm/hierarchy.hpp"

#include "model/per_collective.hpp"
#include "shm/sequence.hpp"

namespace collscope::shm {
namespace {

// Only the start matters.
Range beyond(Range range, Count offset) {
  return range.slice(offset, 0);
}

int most_members(const Placement& placement) {
  std::size_t most = 0;
  for (int node = 0; node < placement.nodes(); ++node)
    most = std::max(most, placement.members(node).size());
  return static_cast<int>(most);
}

// Between the nodes, blocks lie node by node, with room for the largest node's in each. Where that
// is the order of the ranks, the leaders work on the caller's own buffers.
class Composer {
 public:
  Composer(Node& node, const Call& call, const Placement& placement, int rank,
           const ShmChoice& choice, const PrepareBetween& prepare_between)
      : node_(node),
        call_(call),
        problem_(call.problem()),
        between_(problem_between(problem_, placement)),
        placement_(placement),
        choice_(choice),
        prepare_between_(prepare_between),
        own_node_(placement.node_of(rank)),
        is_root_(rank == call.root),
        widest_(most_members(placement)),
        block_(call.count / call.ranks),
        in_(layout_of(problem_, rank).input),
        out_(layout_of(problem_, rank).output),
        sequence_(std::make_unique<Sequence>(problem_.element_bytes)) {
    for (int other = 0; other < placement.nodes(); ++other)
      leaders_.push_back(placement.members(other)[0]);
    leaders_[between_.root] = call.root;
    leads_ = leaders_[own_node_] == rank;
    for (int other = 0; other < call.ranks; ++other)
      is_in_order_ = is_in_order_ && seat_of(other) == other;
    is_in_order_ = is_in_order_ && widest_ * placement.nodes() == call.ranks;
  }

  std::unique_ptr<Prepared> compose() {
    const auto part = look_up<void (Composer::*)()>(
        call_.collective, {{Collective::allreduce, &Composer::allreduce},
                           {Collective::allgather, &Composer::allgather},
                           {Collective::alltoall, &Composer::alltoall},
                           {Collective::bcast, &Composer::bcast},
                           {Collective::gather, &Composer::gather},
                           {Collective::reduce, &Composer::reduce},
                           {Collective::reduce_scatter, &Composer::reduce_scatter},
                           {Collective::scatter, &Composer::scatter},
                           {Collective::barrier, &Composer::barrier}});
    (this->*part)();
    return std::move(sequence_);
  }

 private:
  void allreduce() {
    within(Collective::reduce, call_.count, in_, out_);
    between(out_, out_, true);
    within(Collective::bcast, call_.count, out_, out_);
  }

  void reduce() {
    const Range sum = is_root_ ? out_ : leaders_scratch(call_.count);
    within(Collective::reduce, call_.count, in_, sum);
    between(sum, sum, true);
  }

  void bcast() {
    const Range data = is_root_ ? in_ : out_;
    between(data, data);
    within(Collective::bcast, call_.count, data, data);
  }

  void barrier() {
    within(Collective::barrier, 0, in_, out_);
    between(in_, out_);
    within(Collective::barrier, 0, in_, out_);
  }

  void allgather() {
    const Range all = is_in_order_ ? out_ : leaders_scratch(between_.count);
    gather_within(beyond(all, leads_ || is_in_order_ ? own_node_ * widest_ * block_ : 0));
    between(all, all, true);
    if (leads_ && !is_in_order_) reorder(out_, all, false);
    within(Collective::bcast, call_.count, out_, out_);
  }

  void gather() {
    if (!is_root_) {
      const Range part = leaders_scratch(widest_ * block_);
      gather_within(part);
      return between(part, part, true);
    }
    const Range all = is_in_order_ ? out_ : leaders_scratch(between_.count);
    gather_within(beyond(all, own_node_ * widest_ * block_));
    between(all, all, true);
    if (!is_in_order_) reorder(out_, all, false);
  }

  void scatter() {
    const Range all = !is_root_ || is_in_order_ ? in_ : leaders_scratch(between_.count);
    if (is_root_ && !is_in_order_) reorder(all, in_, true);
    const Range part =
        is_root_ ? beyond(all, own_node_ * widest_ * block_) : leaders_scratch(widest_ * block_);
    between(all, part, true);
    within(Collective::scatter, node_.size() * block_, part, out_, is_root_ && call_.in_place);
  }

  void reduce_scatter() {
    const Blocks blocks = problem_.blocks(in_);
    Range sum = leaders_scratch(call_.count);
    within(Collective::reduce, call_.count, in_, sum);
    if (leads_ && !is_in_order_) {
      const Range sorted = leaders_scratch(call_.count);
      auto copies = std::make_unique<Copies>(problem_.element_bytes);
      for (Count node = 0, at = 0; node < placement_.nodes(); ++node) {
        for (const int rank : placement_.members(static_cast<int>(node))) {
          copies->add(beyond(sorted, at), beyond(sum, blocks[rank].offset), blocks[rank].count);
          at += blocks[rank].count;
        }
      }
      add_copies(std::move(copies));
      sum = sorted;
    }
    between(sum, sum, true);
    std::vector<Count> counts;
    for (const int rank : placement_.members(own_node_)) counts.push_back(blocks[rank].count);
    within(Collective::scatter, between_.block_counts[own_node_], sum, out_, false, counts);
  }

  // What one node has for another is a square of blocks, by sender and then by receiver.
  void alltoall() {
    const Range rows = leaders_scratch(node_.size() * call_.count);
    const Range sent = leaders_scratch(between_.count);
    const Range received = leaders_scratch(between_.count);
    within(Collective::gather, node_.size() * call_.count, in_, rows);
    auto pack = std::make_unique<Copies>(problem_.element_bytes);
    auto unpack = std::make_unique<Copies>(problem_.element_bytes);
    for (Count here = 0; leads_ && here < node_.size(); ++here) {
      for (int rank = 0; rank < call_.ranks; ++rank) {
        const Range in_row = beyond(rows, here * call_.count + rank * block_);
        const Count square = placement_.node_of(rank) * widest_ * widest_;
        const Count there = placement_.local_rank(rank);
        pack->add(beyond(sent, (square + here * widest_ + there) * block_), in_row, block_);
        unpack->add(in_row, beyond(received, (square + there * widest_ + here) * block_), block_);
      }
    }
    add_copies(std::move(pack));
    between(sent, received);
    add_copies(std::move(unpack));
    within(Collective::scatter, node_.size() * call_.count, rows, out_);
  }

  Count seat_of(int rank) const {
    return placement_.node_of(rank) * widest_ + placement_.local_rank(rank);
  }
  Range leaders_scratch(Count count) { return sequence_->reserve(leads_ ? count : 0); }

  void reorder(Range to, Range from, bool to_seats) {
    auto copies = std::make_unique<Copies>(problem_.element_bytes);
    for (int rank = 0; rank < call_.ranks; ++rank) {
      copies->add(beyond(to, (to_seats ? seat_of(rank) : rank) * block_),
                  beyond(from, (to_seats ? rank : seat_of(rank)) * block_), block_);
    }
    add_copies(std::move(copies));
  }

  void add_copies(std::unique_ptr<Copies> copies) {
    if (leads_) sequence_->add(std::move(copies), {"reorder", 0, Activity::copy}, {}, {});
  }

  void gather_within(Range to) { within(Collective::gather, node_.size() * block_, in_, to); }

  // The node's routines notice by themselves where input and output are the same memory, so only a
  // scatter that must not write the root's block is told so.
  void within(Collective collective, Count count, Range input, Range output, bool in_place = false,
              const std::vector<Count>& block_counts = {}) {
    const Problem problem{
        .collective = collective,
        .ranks = node_.size(),
        .count = count,
        .element_bytes = problem_.element_bytes,
        .root = collective == Collective::barrier ? 0 : placement_.local_rank(leaders_[own_node_]),
        .in_place = in_place,
        .block_counts = block_counts};
    ShmChoice choice = choice_;
    if (choice.form == ShmForm::partitioned && collective != Collective::reduce)
      choice.form = ShmForm::flat;
    sequence_->add(prepare_on_node(node_, problem, call_.datatype, call_.op, choice),
                   {has_been_between_ ? "node, after" : "node, before"}, input, output);
  }

  void between(Range input, Range output, bool in_place = false) {
    has_been_between_ = true;
    if (!leads_) return;
    between_.in_place = in_place;
    sequence_->add(prepare_between_(between_, leaders_),
                   {"between nodes", 0, Activity::communication}, input, output);
  }

  Node& node_;
  const Call& call_;
  Problem problem_;
  Problem between_;
  const Placement& placement_;
  const ShmChoice& choice_;
  const PrepareBetween& prepare_between_;
  int own_node_;
  bool is_root_;
  Count widest_;
  Count block_;
  Range in_;
  Range out_;
  std::vector<int> leaders_;
  bool leads_ = false;
  bool is_in_order_ = true;
  bool has_been_between_ = false;
  std::unique_ptr<Sequence> sequence_;
};

}  // namespace

Problem problem_between(const Problem& problem, const Placement& placement) {
  const Collective collective = problem.collective;
  Problem between{.collective = collective,
                  .ranks = placement.nodes(),
                  .count = problem.count,
                  .element_bytes = problem.element_bytes,
                  .root = placement.node_of(problem.root)};
  if (has_equal_blocks(collective)) {
    const Count widest = most_members(placement);
    between.count = problem.count / problem.ranks * widest * placement.nodes() *
                    (collective == Collective::alltoall ? widest : 1);
  } else if (collective == Collective::reduce_scatter) {
    const Blocks blocks = problem.blocks({Buffer::input, 0, problem.count});
    between.block_counts.resize(placement.nodes());
    for (int rank = 0; rank < problem.ranks; ++rank) {
      between.block_counts[placement.node_of(rank)] += blocks[rank].count;
    }
  }
  return between;
}

std::unique_ptr<Prepared> prepare_across_nodes(Node& node, const Call& call,
                                               const Placement& placement, int rank,
                                               const ShmChoice& choice,
                                               const PrepareBetween& prepare_between) {
  return Composer(node, call, placement, rank, choice, prepare_between).compose();
}

}  // namespace collscope::shm
