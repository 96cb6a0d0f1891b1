// Group-interleaved alltoall, for tapered networks. In pairwise exchange all ranks of a group send
// to the same one or two groups at a time. Here member i of a group starts i groups further on, so
// every step spreads the group's traffic over the global links.
//
// Ranks form a grid of groups by members. Where groups are uneven it has holes, which sit out their
// turns.
#include <algorithm>

#include <collscope/algorithm.hpp>
#include <collscope/patterns/alltoall.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& arguments) {
  const std::vector<std::vector<int>> groups = groups_of(b.placement(), arguments["group"]);
  const int rows = static_cast<int>(groups.size());
  const int width = static_cast<int>(std::ranges::max(groups, {}, &std::vector<int>::size).size());
  const int row = static_cast<int>(b.placement().node_of(b.rank()) / arguments["group"]);
  const int member =
      static_cast<int>(std::ranges::find(groups[row], b.rank()) - groups[row].begin());
  const auto rank_at = [&](int x, int i) {
    const std::vector<int>& group = groups[wrap(x, rows)];
    return i < std::ssize(group) && group[i] != b.rank() ? group[i] : -1;
  };
  std::vector<Turn> turns;
  for (int shift = 0; shift < width; ++shift) {
    const int sender = wrap(member - shift, width);
    for (int hop = 0; hop < rows; ++hop) {
      turns.push_back({rank_at(row + hop + member, wrap(member + shift, width)),
                       rank_at(row - hop - sender, sender)});
    }
  }
  direct_alltoall(b, turns, arguments["window"]);
}

const Registration registration{{
    .collective = Collective::alltoall,
    .name = "group_interleaved",
    .summary = "spreads each group's messages over all groups at every step",
    .rounds = ceil(ceil(nodes / parameter("group")) * parameter("group") * p / nodes /
                   parameter("window")),
    .bytes = n * (p - 1) / p,
    .parameters = {group_parameter(), window_parameter(4)},
    .uses_placement = true,
    .variant = Collective::alltoallv,
    .uses_own_counts = true,
    .build = build,
}};

}  // namespace
}  // namespace collscope
