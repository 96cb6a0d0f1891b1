#include <numeric>

#include <collscope/count_pattern.hpp>
#include <collscope/parameters.hpp>
#include <fmt/format.h>

#include "model/algorithm_name.hpp"
#include "support/random.hpp"
#include "support/text.hpp"

namespace collscope {
namespace {

constexpr std::array pattern_names{"uniform", "random", "skewed", "sparse"};

// Whole numbers, so that every rank and every compiler gets the same counts.
std::vector<Count> weights_of(const CountPattern& pattern, int blocks) {
  using enum CountPattern::Kind;
  constexpr Count heaviest = Count{1} << 32U;
  std::vector<Count> weights(blocks, 1);
  for (int k = 0; k < blocks; ++k) {
    if (pattern.kind == random) {
      weights[k] += static_cast<Count>(support::below(support::mix(pattern.seed, k), heaviest));
    }
    if (pattern.kind == skewed) weights[k] = heaviest / (k + 1);
    if (pattern.kind == sparse && 4 * k >= blocks) weights[k] = 0;
  }
  support::shuffle(weights, pattern.seed);
  return weights;
}

}  // namespace

std::vector<Count> CountPattern::cut(Count count, int blocks) const {
  std::vector<Count> ends = weights_of(*this, blocks);
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  const Count total = ends.back();
  for (Count& end : ends) end = static_cast<Count>(static_cast<__int128_t>(end) * count / total);
  std::adjacent_difference(ends.begin(), ends.end(), ends.begin());
  return ends;
}

CountPattern parse_count_pattern(std::string_view text) {
  const AlgorithmName name = parse_algorithm_name(text);
  const auto kind = static_cast<CountPattern::Kind>(
      support::parse_choice(name.base, {pattern_names.begin(), pattern_names.end()}));
  const Arguments arguments({{"seed", Parameter::Kind::integer, "0", "", 0, UINT32_MAX}},
                            name.parameters);
  if (kind == CountPattern::Kind::uniform) return {};
  return {kind, static_cast<std::uint32_t>(arguments["seed"])};
}

std::string to_string(const CountPattern& pattern) {
  const char* name = pattern_names.at(static_cast<std::size_t>(pattern.kind));
  return pattern.seed == 0 ? name : fmt::format("{}:seed={}", name, pattern.seed);
}

}  // namespace collscope
