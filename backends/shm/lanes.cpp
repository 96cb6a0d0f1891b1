#include "shm/lanes.hpp"

#include "model/per_collective.hpp"

namespace collscope::shm {
namespace {

class LaneComposer {
  using C = Collective;

 public:
  explicit LaneComposer(const AcrossNodes& whole)
      : stages_(whole),
        problem_(whole.problem),
        placement_(whole.placement),
        lanes_(problems_of_lanes(problem_, placement_)),
        lane_(placement_.local_rank(whole.rank)),
        is_on_roots_node_(placement_.node_of(whole.rank) == placement_.node_of(problem_.root)),
        count_(problem_.count),
        in_(layout_of(problem_, whole.rank).input),
        out_(layout_of(problem_, whole.rank).output),
        part_counts_(whole.node.size()) {
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane)
      part_counts_[lane] = lanes_[lane].count;
  }

  std::unique_ptr<Prepared> compose() {
    const auto part = look_up<void (LaneComposer::*)()>(
        base_of(problem_.collective), {{C::allreduce, &LaneComposer::allreduce},
                                       {C::allgather, &LaneComposer::allgather},
                                       {C::alltoall, &LaneComposer::alltoall},
                                       {C::bcast, &LaneComposer::bcast},
                                       {C::reduce, &LaneComposer::reduce},
                                       {C::reduce_scatter, &LaneComposer::reduce_scatter}});
    (this->*part)();
    return stages_.finish();
  }

 private:
  void allreduce() {
    const Range part = own_part_of(out_);
    parts_within(C::reduce_scatter, in_, part);
    between(part, part, true);
    parts_within(C::allgather, part, out_);
  }

  void reduce() {
    const Range part = stages_.reserve(part_counts_[lane_]);
    parts_within(C::reduce_scatter, in_, part);
    between(part, part, true);
    if (is_on_roots_node_) parts_within(C::gather, part, out_);
  }

  void bcast() {
    if (is_on_roots_node_)
      stages_.within({.collective = C::bcast, .count = count_, .root = local_root()}, out_, out_);
    const Range part = own_part_of(out_);
    between(part, part);
    if (!is_on_roots_node_) parts_within(C::allgather, part, out_);
  }

  void allgather() {
    const Range by_lane = stages_.reserve(count_);
    const Range part = own_part_of(by_lane);
    between(in_, part);
    parts_within(C::allgather, part, by_lane);
    reorder(out_, by_lane, false);
  }

  void reduce_scatter() {
    const Range by_lane = stages_.reserve(count_);
    const Range part = own_part_of(by_lane);
    reorder(by_lane, in_, true);
    parts_within(C::reduce_scatter, by_lane, part);
    between(part, out_);
  }

  // A block first moves to the lane of its destination, and then along that lane.
  void alltoall() {
    const Range sent = stages_.reserve(count_);
    const Range received = stages_.reserve(count_);
    reorder(sent, in_, true);
    stages_.within({.collective = C::alltoall, .count = count_}, sent, received);
    const Blocks arrived = problem_.blocks(received);
    const Blocks by_node = problem_.blocks(sent);
    const Blocks by_rank = problem_.blocks(out_);
    Copies transposing = stages_.no_copies();
    Copies delivering = stages_.no_copies();
    for (int node = 0, seat = 0; node < placement_.nodes(); ++node) {
      for (const int rank : placement_.members(node)) {
        const Count length = by_rank[rank].count;
        transposing.add(by_node[seat],
                        arrived[placement_.local_rank(rank) * placement_.nodes() + node], length);
        delivering.add(by_rank[rank], arrived[seat++], length);
      }
    }
    stages_.reorder(std::move(transposing));
    if (has_consecutive_ranks(placement_)) return between(sent, out_);
    between(sent, received);
    stages_.reorder(std::move(delivering));
  }

  int local_root() const { return placement_.local_rank(problem_.root); }
  Range own_part_of(Range whole) const { return Blocks(whole, part_counts_)[lane_]; }

  void parts_within(Collective collective, Range input, Range output) {
    stages_.within({.collective = collective,
                    .count = count_,
                    .root = has_root(collective) ? local_root() : 0,
                    .block_counts = part_counts_},
                   input, output);
  }

  void between(Range input, Range output, bool in_place = false) {
    if (lane_ >= std::ssize(lanes_)) return stages_.between({}, {}, input, output);
    std::vector<int> ranks(placement_.nodes());
    for (int node = 0; node < placement_.nodes(); ++node)
      ranks[node] = placement_.members(node)[lane_];
    lanes_[lane_].in_place = in_place;
    stages_.between(lanes_[lane_], ranks, input, output);
  }

  // Between the order of the ranks, and that by lane and then by node.
  void reorder(Range to, Range from, bool to_lanes) {
    const Blocks blocks = problem_.blocks({Buffer::input, 0, count_});
    Copies copies = stages_.no_copies();
    Count seat = 0;
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      for (int node = 0; node < placement_.nodes(); ++node) {
        const Range block = blocks[placement_.members(node)[lane]];
        copies.add(beyond(to, to_lanes ? seat : block.offset),
                   beyond(from, to_lanes ? block.offset : seat), block.count);
        seat += block.count;
      }
    }
    stages_.reorder(std::move(copies));
  }

  Composition stages_;
  const Problem& problem_;
  const Placement& placement_;
  std::vector<Problem> lanes_;
  int lane_;
  bool is_on_roots_node_;
  Count count_;
  Range in_;
  Range out_;
  // For each rank of the node. Those beyond the last lane carry nothing.
  std::vector<Count> part_counts_;
};

}  // namespace

std::vector<Problem> problems_of_lanes(const Problem& problem, const Placement& placement) {
  const Collective collective = problem.collective;
  const int lanes = placement.fewest_members();
  if (has_blocks(collective) && lanes * placement.nodes() != problem.ranks)
    throw Unsupported("for this collective, lanes need equally many ranks on each node");
  const Range whole{Buffer::input, 0, problem.count};
  const Blocks blocks = problem.blocks(whole);
  std::vector<Problem> problems;
  for (int lane = 0; lane < lanes; ++lane) {
    Problem& own = problems.emplace_back(Problem{.collective = collective,
                                                 .ranks = placement.nodes(),
                                                 .count = collective == Collective::alltoall
                                                              ? problem.count
                                                              : Blocks(whole, lanes)[lane].count,
                                                 .element_bytes = problem.element_bytes,
                                                 .root = placement.node_of(problem.root)});
    if (!has_block_counts(collective)) continue;
    own.count = 0;
    for (int node = 0; node < placement.nodes(); ++node)
      own.count += own.block_counts.emplace_back(blocks[placement.members(node)[lane]].count);
  }
  return problems;
}

std::unique_ptr<Prepared> prepare_with_lanes(const AcrossNodes& whole) {
  return LaneComposer(whole).compose();
}

}  // namespace collscope::shm
