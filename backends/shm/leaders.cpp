#include "shm/leaders.hpp"

#include <numeric>
#include <utility>

#include "model/per_collective.hpp"

namespace collscope::shm {
namespace {

Count most_members(const Placement& placement) {
  std::size_t most = 0;
  for (int node = 0; node < placement.nodes(); ++node)
    most = std::max(most, placement.members(node).size());
  return static_cast<Count>(most);
}

// The algorithms of these collectives need equal blocks, so those of small nodes are padded.
bool is_padded(Collective collective) {
  return has_equal_blocks(collective) && !reduces(collective);
}

// Between the nodes, blocks lie node by node. Where that is the order of the ranks and nothing is
// padded, the leaders work on the caller's own buffers.
class LeaderComposer {
  using C = Collective;

 public:
  explicit LeaderComposer(const AcrossNodes& whole)
      : stages_(whole),
        problem_(whole.problem),
        placement_(whole.placement),
        between_(problem_of_leaders(problem_, placement_)),
        own_node_(placement_.node_of(whole.rank)),
        members_(placement_.members(own_node_)),
        is_root_(whole.rank == problem_.root),
        count_(problem_.count),
        blocks_(problem_.blocks({Buffer::input, 0, count_})),
        node_blocks_(between_.blocks({Buffer::input, 0, between_.count})),
        in_(layout_of(problem_, whole.rank).input),
        out_(layout_of(problem_, whole.rank).output),
        is_in_order_(has_consecutive_ranks(placement_) && between_.count == count_) {
    for (int node = 0; node < placement_.nodes(); ++node)
      leaders_.push_back(placement_.members(node)[0]);
    leaders_[between_.root] = problem_.root;
    leads_ = leaders_[own_node_] == whole.rank;
  }

  std::unique_ptr<Prepared> compose() {
    const auto part = look_up<void (LeaderComposer::*)()>(
        base_of(problem_.collective), {{C::allreduce, &LeaderComposer::allreduce},
                                       {C::allgather, &LeaderComposer::allgather},
                                       {C::alltoall, &LeaderComposer::alltoall},
                                       {C::bcast, &LeaderComposer::bcast},
                                       {C::gather, &LeaderComposer::gather},
                                       {C::reduce, &LeaderComposer::reduce},
                                       {C::reduce_scatter, &LeaderComposer::reduce_scatter},
                                       {C::scatter, &LeaderComposer::scatter},
                                       {C::scan, &LeaderComposer::scan},
                                       {C::exscan, &LeaderComposer::scan},
                                       {C::barrier, &LeaderComposer::barrier}});
    (this->*part)();
    return stages_.finish();
  }

 private:
  void allreduce() {
    within(C::reduce, in_, out_);
    between(out_, out_, true);
    within(C::bcast, out_, out_);
  }

  void reduce() {
    const Range sum = is_root_ ? out_ : leaders_scratch(count_);
    within(C::reduce, in_, sum);
    between(sum, sum, true);
  }

  void bcast() {
    const Range data = is_root_ ? in_ : out_;
    between(data, data);
    within(C::bcast, data, data);
  }

  void barrier() {
    stages_.within({.collective = C::barrier}, in_, out_);
    between(in_, out_);
    stages_.within({.collective = C::barrier}, in_, out_);
  }

  // The leaders find the reduction of all earlier nodes, which each rank adds to its node's scan.
  void scan() {
    const Range sum = leaders_scratch(count_);
    const Range earlier = stages_.reserve(count_);
    within(C::reduce, in_, sum);
    between(sum, earlier);
    within(problem_.collective, in_, out_);
    if (own_node_ == 0) return;
    within(C::bcast, earlier, earlier);
    if (problem_.collective == C::scan || !leads_) return stages_.combine(out_, earlier);
    Copies copies = stages_.no_copies();
    copies.add(out_, earlier, count_);
    stages_.reorder(std::move(copies));
  }

  void allgather() {
    const Range all = is_in_order_ ? out_ : leaders_scratch(between_.count);
    blocks_within(C::gather, member_counts(), in_, leads_ ? own_part_of(all) : all);
    between(all, all, true);
    if (!is_in_order_) reorder(out_, all, false);
    within(C::bcast, out_, out_);
  }

  void gather() {
    const Range all = is_root_ && is_in_order_ ? out_ : roots_vector_or_leaders_part();
    blocks_within(C::gather, member_counts(), in_, is_root_ ? own_part_of(all) : all);
    between(all, all, true);
    if (is_root_ && !is_in_order_) reorder(out_, all, false);
  }

  void scatter() {
    const Range all = is_root_ && is_in_order_ ? in_ : roots_vector_or_leaders_part();
    if (is_root_ && !is_in_order_) reorder(all, in_, true);
    const Range part = is_root_ ? own_part_of(all) : all;
    between(all, part, true);
    blocks_within(C::scatter, member_counts(), part, out_, is_root_ && problem_.in_place);
  }

  void reduce_scatter() {
    Range sum = leaders_scratch(count_);
    within(C::reduce, in_, sum);
    if (!is_in_order_) {
      const Range unsorted = std::exchange(sum, leaders_scratch(count_));
      reorder(sum, unsorted, true);
    }
    between(sum, sum, true);
    blocks_within(C::scatter, member_counts(), sum, out_);
  }

  // What one node has for another is its members' blocks, by sender and then by receiver.
  void alltoall() {
    std::vector<Count> row_lengths;
    std::vector<Count> column_lengths;
    for (const int member : members_) {
      row_lengths.push_back(layout_of(problem_, member).input.count);
      column_lengths.push_back(layout_of(problem_, member).output.count);
    }
    const Count in_rows = std::reduce(row_lengths.begin(), row_lengths.end());
    const Count in_columns = std::reduce(column_lengths.begin(), column_lengths.end());
    const Range by_member = leaders_scratch(std::max(in_rows, in_columns));
    const Layout layout = layout_of(between_, own_node_);
    const Range sent = leaders_scratch(layout.input.count);
    const Range received = leaders_scratch(layout.output.count);
    blocks_within(C::gather, row_lengths, in_, by_member);
    if (leads_) pack(sent, Blocks(by_member.slice(0, in_rows), row_lengths));
    between(sent, received);
    if (leads_) unpack(Blocks(by_member.slice(0, in_columns), column_lengths), received);
    blocks_within(C::scatter, column_lengths, by_member, out_);
  }

  void pack(Range sent, const Blocks& rows) {
    const Blocks by_node = sent_blocks(between_, own_node_, sent);
    std::vector<Count> filled(placement_.nodes());
    Copies copies = stages_.no_copies();
    for (int here = 0; here < rows.size(); ++here) {
      const Blocks row = sent_blocks(problem_, members_[here], rows[here]);
      for (int rank = 0; rank < problem_.ranks; ++rank) {
        const int node = placement_.node_of(rank);
        copies.add(beyond(by_node[node], filled[node]), row[rank], row[rank].count);
        filled[node] += row[rank].count;
      }
    }
    stages_.reorder(std::move(copies));
  }

  void unpack(const Blocks& columns, Range received) {
    const Blocks by_node = received_blocks(between_, own_node_, received);
    std::vector<Blocks> outputs;
    outputs.reserve(members_.size());
    for (int here = 0; here < columns.size(); ++here)
      outputs.push_back(received_blocks(problem_, members_[here], columns[here]));
    std::vector<Count> taken(placement_.nodes());
    Copies copies = stages_.no_copies();
    for (int rank = 0; rank < problem_.ranks; ++rank) {
      const int node = placement_.node_of(rank);
      for (const Blocks& output : outputs) {
        copies.add(output[rank], beyond(by_node[node], taken[node]), output[rank].count);
        taken[node] += output[rank].count;
      }
    }
    stages_.reorder(std::move(copies));
  }

  Range leaders_scratch(Count count) { return stages_.reserve(leads_ ? count : 0); }
  Range roots_vector_or_leaders_part() {
    return leaders_scratch(is_root_ ? between_.count : node_blocks_[own_node_].count);
  }
  Range own_part_of(Range all) const { return beyond(all, node_blocks_[own_node_].offset); }

  std::vector<Count> member_counts() const {
    std::vector<Count> counts(members_.size());
    std::ranges::transform(members_, counts.begin(), [&](int it) { return blocks_[it].count; });
    return counts;
  }

  // On a leader, between the order of the ranks and that of the nodes.
  void reorder(Range to, Range from, bool to_nodes) {
    if (!leads_) return;
    Copies copies = stages_.no_copies();
    for (int node = 0; node < placement_.nodes(); ++node) {
      Count seat = node_blocks_[node].offset;
      for (const int rank : placement_.members(node)) {
        const Range block = blocks_[rank];
        copies.add(beyond(to, to_nodes ? seat : block.offset),
                   beyond(from, to_nodes ? block.offset : seat), block.count);
        seat += block.count;
      }
    }
    stages_.reorder(std::move(copies));
  }

  int local_leader() const { return placement_.local_rank(leaders_[own_node_]); }

  void within(Collective collective, Range input, Range output) {
    stages_.within({.collective = collective, .count = count_, .root = local_leader()}, input,
                   output);
  }

  // All of a node's ranks know these counts, so they need no gatherv or scatterv.
  void blocks_within(Collective collective, const std::vector<Count>& counts, Range input,
                     Range output, bool in_place = false) {
    stages_.within({.collective = collective,
                    .count = std::reduce(counts.begin(), counts.end()),
                    .root = local_leader(),
                    .in_place = in_place,
                    .block_counts = counts},
                   input, output);
  }

  void between(Range input, Range output, bool in_place = false) {
    between_.in_place = in_place;
    stages_.between(between_, leaders_, input, output);
  }

  Composition stages_;
  const Problem& problem_;
  const Placement& placement_;
  Problem between_;
  int own_node_;
  const std::vector<int>& members_;
  bool is_root_;
  Count count_;
  Blocks blocks_;
  Blocks node_blocks_;
  Range in_;
  Range out_;
  bool is_in_order_;
  std::vector<int> leaders_;
  bool leads_ = false;
};

}  // namespace

Problem problem_of_leaders(const Problem& problem, const Placement& placement) {
  const Collective collective = problem.collective;
  const int nodes = placement.nodes();
  if (is_scan(collective) && !has_consecutive_ranks(placement))
    throw Unsupported("a scan across nodes needs consecutive ranks on each node");
  Problem between{.collective = collective_between(collective),
                  .ranks = nodes,
                  .count = problem.count,
                  .element_bytes = problem.element_bytes,
                  .root = placement.node_of(problem.root)};
  const Blocks blocks = problem.blocks({Buffer::input, 0, problem.count});
  if (is_padded(collective)) {
    const Count widest = most_members(placement);
    between.count =
        blocks[0].count * widest * nodes * (collective == Collective::alltoall ? widest : 1);
  } else if (collective == Collective::alltoallv) {
    between.pair_counts.assign(nodes, std::vector<Count>(nodes));
    for (int from = 0; from < problem.ranks; ++from) {
      std::vector<Count>& row = between.pair_counts[placement.node_of(from)];
      for (int to = 0; to < problem.ranks; ++to)
        row[placement.node_of(to)] += pair_count(problem, blocks, from, to);
    }
  } else if (has_blocks(collective)) {
    between.block_counts.resize(nodes);
    for (int rank = 0; rank < problem.ranks; ++rank)
      between.block_counts[placement.node_of(rank)] += blocks[rank].count;
  }
  return between;
}

std::unique_ptr<Prepared> prepare_with_leaders(const AcrossNodes& whole) {
  return LeaderComposer(whole).compose();
}

}  // namespace collscope::shm
