#include "measure/sum_order.hpp"

#include <bit>

#include "support.hpp"

namespace collscope::measure {
namespace {

using Values = std::vector<float>;

float add_along_a_chain(const Values& values, int start) {
  float sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) sum += values[(start + i) % values.size()];
  return sum;
}

float add_by_doubling(Values values) {
  for (std::size_t distance = 1; distance < values.size(); distance *= 2) {
    for (std::size_t i = 0; i + distance < values.size(); i += 2 * distance)
      values[i] += values[i + distance];
  }
  return values[0];
}

float add_after_folding(const Values& values) {
  const std::size_t pairs = values.size() - std::bit_floor(values.size());
  Values folded;
  for (std::size_t i = 0; i < pairs; ++i) folded.push_back(values[2 * i] + values[2 * i + 1]);
  folded.insert(folded.end(), values.begin() + 2 * static_cast<Count>(pairs), values.end());
  return add_by_doubling(folded);
}

// What the probes would read from real additions in that order.
std::vector<SumProbe> probes_of(int ranks, const std::function<float(const Values&)>& add) {
  std::vector<SumProbe> probes;
  for (int first = 0; first < ranks; ++first) {
    for (int second = first + 1; second < ranks; ++second) {
      Values values(ranks, 1);
      values[first] = 1e30F;
      values[second] = -1e30F;
      probes.push_back({first, second});
      probes.back().subtree_ranks.fill(ranks - static_cast<int>(add(values)));
    }
  }
  return probes;
}

TEST(SumOrder, EachModelFitsItsOwnAdditionsAndNoOthers) {
  for (int ranks = 4; ranks <= 21; ++ranks) {
    const Call call{.ranks = ranks};
    const auto chain = probes_of(ranks, [](const Values& it) { return add_along_a_chain(it, 3); });
    const auto binomial = probes_of(ranks, add_by_doubling);
    const auto butterfly = probes_of(ranks, add_after_folding);
    EXPECT_TRUE(follows(SumOrder::chain, chain, call)) << ranks;
    EXPECT_TRUE(follows(SumOrder::binomial, binomial, call)) << ranks;
    EXPECT_TRUE(follows(SumOrder::butterfly, butterfly, call)) << ranks;
    EXPECT_FALSE(follows(SumOrder::chain, butterfly, call)) << ranks;
    EXPECT_FALSE(follows(SumOrder::butterfly, chain, call)) << ranks;
    EXPECT_FALSE(follows(SumOrder::binomial, binomial, {.ranks = ranks, .root = 1})) << ranks;
  }
  EXPECT_FALSE(follows(SumOrder::butterfly, probes_of(5, add_by_doubling), {.ranks = 5}));
}

}  // namespace
}  // namespace collscope::measure
