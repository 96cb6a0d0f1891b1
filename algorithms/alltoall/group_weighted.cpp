// Pairwise exchange in an order that is weighted for groups of uneven size. The ranks are listed so
// that each group's members are evenly spread, and turn k sends k places further on in that list.
// In any turn a group then sends to each other group in proportion to its size, and no rank sits
// out.
//
// Source: the order is that of TWILL, in the PICO benchmark.
#include <algorithm>

#include <collscope/algorithm.hpp>
#include <collscope/patterns/alltoall.hpp>

namespace collscope {
namespace {

using namespace cost;

// Member i of a group of g stands at (i + 1/2) / g.
std::vector<int> evenly_spread(const std::vector<std::vector<int>>& groups) {
  std::vector<std::pair<double, int>> places;
  for (const std::vector<int>& group : groups) {
    const auto size = static_cast<double>(group.size());
    for (int i = 0; i < std::ssize(group); ++i) places.emplace_back((i + 0.5) / size, group[i]);
  }
  std::ranges::stable_sort(places, {}, &std::pair<double, int>::first);
  std::vector<int> ranks(places.size());
  std::ranges::transform(places, ranks.begin(), &std::pair<double, int>::second);
  return ranks;
}

void build(const Builder& b, const Arguments& arguments) {
  const std::vector<int> ranks = evenly_spread(groups_of(b.placement(), arguments["group"]));
  const Count own = std::ranges::find(ranks, b.rank()) - ranks.begin();
  std::vector<Turn> turns;
  for (int k = 1; k < b.size(); ++k)
    turns.push_back({ranks[wrap(own + k, b.size())], ranks[wrap(own - k, b.size())]});
  direct_alltoall(b, turns, arguments["window"]);
}

const Registration registration{{
    .collective = Collective::alltoall,
    .name = "group_weighted",
    .summary = "spreads messages over uneven groups in proportion to their sizes",
    .rounds = ceil((p - 1) / parameter("window")),
    .bytes = n * (p - 1) / p,
    .parameters = {group_parameter(), window_parameter(32)},
    .uses_placement = true,
    .variant = Collective::alltoallv,
    .uses_own_counts = true,
    .build = build,
}};

}  // namespace
}  // namespace collscope
