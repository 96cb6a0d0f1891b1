#include "tune/prediction.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "formats/rules/library_files.hpp"
#include "model/algorithm_id.hpp"
#include "tune/confirm.hpp"
#include "tune/shape_blocks.hpp"

namespace collscope::tune {
namespace {

// The measured sizes of both shapes, and steps of half an octave between them.
std::set<Count> sizes_to_predict(const ShapeBlock& block) {
  std::set<Count> sizes;
  for (const MeasuredGains* shape : {block.fewer, block.more}) {
    for (const SizePoint& point : shape->space().points) sizes.insert(point.bytes);
  }
  const Count least = *sizes.begin();
  const Count most = *sizes.rbegin();
  for (Count power = 64; power < most; power *= 2) {
    for (const Count bytes : {power, power + power / 2}) {
      if (least < bytes && bytes < most) sizes.insert(bytes);
    }
  }
  return sizes;
}

// The least gain at the block's ends and in its middle, where the doubt is greatest.
std::optional<double> least_gain(const ShapeBlock& block, const std::string& algorithm,
                                 Count bytes) {
  const int middle = static_cast<int>(std::sqrt(1.0 * block.least.ranks * block.most_ranks));
  std::optional<double> least;
  rules::Series target = block.least;
  for (const int ranks :
       std::set{block.least.ranks, std::min(middle | 1, block.most_ranks), block.most_ranks}) {
    target.ranks = ranks;
    target.nodes = ranks == block.most_ranks ? block.most_nodes : block.least.nodes;
    const std::optional<double> gain =
        predict_gain(*block.fewer, *block.more, algorithm, target, bytes);
    if (!gain) return std::nullopt;
    least = std::min(*gain, least.value_or(*gain));
  }
  return least;
}

// The predictions take the place of times, so that they are merged into rules as measurements are.
SearchSpace predicted_space(const ShapeBlock& block, double margin) {
  const SearchSpace& measured = block.fewer->space();
  SearchSpace space{block.least, measured.candidates, {}, measured.unit_bytes, true};
  const double needed = std::max(block.error, std::log1p(margin));
  for (const Count bytes : sizes_to_predict(block)) {
    SizePoint& point = space.points.emplace_back(SizePoint{bytes});
    point.by_candidate.resize(space.candidates.size());
    point.by_candidate[0] = {true, {{1, 1.0}}};
    for (std::size_t c = 1; c < space.candidates.size(); ++c) {
      const auto& [name, layer, parent] = space.candidates[c];
      if (layer == rules::Layer::library && !block.has_library_rules) continue;
      const std::optional<double> gain = least_gain(block, name, bytes);
      if (gain && *gain > needed) {
        point.by_candidate[c] = {true, {{1, std::exp(-*gain)}}};
      } else if (space.has_one_choice(layer)) {
        // Such a rule needs no gain at every size, so the worse of the two measurements counts.
        const auto first = block.fewer->gain(name, bytes);
        const auto second = block.more->gain(name, bytes);
        if (first && second && runs_as_named(name, block.least, bytes))
          point.by_candidate[c] = {true, {{1, std::exp(-std::min({*first, *second, 0.0}))}}};
      }
    }
  }
  return space;
}

Count round_to_quarter_octave(double bytes) {
  const double quarter = std::exp2(std::floor(std::log2(std::max(bytes, 4.0)))) / 4;
  return std::llround(std::round(bytes / quarter) * quarter);
}

// The farthest of some steps from `inside` towards `outside` at which the rule still gains.
Count reach_of(const rules::Rule& rule, const std::vector<rules::Rule>& rules,
               const MeasuredGains& gains, Count inside, Count outside, double margin) {
  const auto others = [&](rules::Layer layer, Count bytes) {
    return std::ranges::find_if(rules, [&](const rules::Rule& it) {
      return it.series == rule.series && it.layer == layer && it.covers(bytes);
    });
  };
  // A preload rule has to beat the library's rule too.
  const auto gain_at = [&](Count bytes) {
    std::optional<double> gain = gains.gain(rule.algorithm, bytes);
    const auto rival = others(rules::Layer::library, bytes);
    if (gain && rule.layer == rules::Layer::preload && rival != rules.end())
      *gain -= std::max(gains.gain(rival->algorithm, bytes).value_or(0), 0.0);
    return gain;
  };
  const std::optional<double> first = gain_at(inside);
  const std::optional<double> second = gain_at(outside);
  constexpr int steps = 8;
  Count reach = inside;
  for (int step = 1; step < steps && first && second && inside > 0; ++step) {
    const double way = 1.0 * step / steps;
    const Count unit = gains.space().unit_bytes;
    const double ratio = static_cast<double>(outside) / static_cast<double>(inside);
    const Count bytes =
        round_to_quarter_octave(static_cast<double>(inside) * std::pow(ratio, way)) / unit * unit;
    if (cautious_between(*first, *second, way) < std::log1p(margin)) break;
    if (bytes <= std::min(inside, outside) || bytes >= std::max(inside, outside)) continue;
    if (others(rule.layer, bytes) != rules.end() ||
        !runs_as_named(rule.algorithm, rule.series, bytes))
      break;
    reach = bytes;
  }
  return reach;
}

// A gain that no rule of a neighbouring shape has is likely to be noise.
bool has_support(const rules::Rule& rule, const ShapeBlock& block,
                 const std::vector<rules::Rule>& measured) {
  return std::ranges::any_of(measured, [&](const rules::Rule& it) {
    return (it.series == block.fewer->series() || it.series == block.more->series()) &&
           it.layer == rule.layer && it.from_bytes <= rule.to_bytes &&
           rule.from_bytes <= it.to_bytes;
  });
}

}  // namespace

void widen_sizes(std::vector<rules::Rule>& rules, const std::vector<SearchSpace>& spaces,
                 double margin) {
  for (const SearchSpace& space : spaces) {
    const MeasuredGains gains(space);
    for (rules::Rule& rule : rules) {
      if (rule.series != space.series || AlgorithmId(rule.algorithm).family == "msccl") continue;
      const std::pair measured(rule.from_bytes, rule.to_bytes);
      for (std::size_t p = 1; p < space.points.size(); ++p) {
        const Count below = space.points[p - 1].bytes;
        const Count above = space.points[p].bytes;
        if (space.points[p].follows_gap) continue;
        if (above == measured.first)
          rule.from_bytes = reach_of(rule, rules, gains, above, below, margin);
        if (below == measured.second)
          rule.to_bytes = reach_of(rule, rules, gains, below, above, margin);
      }
      if (measured != std::pair(rule.from_bytes, rule.to_bytes)) rule.measured_bytes = measured;
    }
  }
}

std::vector<rules::Rule> predict_rules(const std::vector<SearchSpace>& spaces,
                                       const std::vector<rules::Rule>& measured,
                                       const TuningOptions& options) {
  const std::vector<MeasuredGains> gains(spaces.begin(), spaces.end());
  std::vector<rules::Rule> predicted;
  for (const ShapeBlock& block : blocks_between(gains, options.extrapolate)) {
    for (rules::Rule& rule :
         unconfirmed_rules({predicted_space(block, options.margin)}, options.margin)) {
      // A rule narrower than one element for each rank might catch no call that can be checked.
      if (has_blocks(rule.series.collective) &&
          rule.to_bytes - rule.from_bytes < Count{4} * block.most_ranks)
        continue;
      if (!has_support(rule, block, measured)) continue;
      rule.gain.launches = 0;
      rule.evidence.clear();
      rule.prediction = {block.most_ranks,
                         block.most_nodes,
                         {block.fewer->series().ranks, block.more->series().ranks},
                         std::exp(block.error)};
      predicted.push_back(std::move(rule));
    }
  }
  return predicted;
}

void add_predictions(rules::DecisionTable& table, const std::vector<SearchSpace>& spaces,
                     const Catalogue& catalogue, const TuningOptions& options) {
  std::vector<rules::Rule> predicted = predict_rules(spaces, table.rules, options);
  std::erase_if(predicted, [&](const rules::Rule& it) {
    return it.layer == rules::Layer::library &&
           rules::refuse_in_file(catalogue, it, options.commutative);
  });
  widen_sizes(table.rules, spaces, options.margin);
  std::set<int> counts;
  for (const SearchSpace& space : spaces) counts.insert(space.series.ranks);
  if (counts.size() == 1 && options.used_sizes.empty() && !table.rules.empty()) {
    const int ranks = *counts.begin();
    table.add_note(fmt::format(
        "Jobs of other sizes get nothing, since one rank count is too few to predict from; measure "
        "at least two, as with --ranks {},{},{}",
        ranks, 2 * ranks, 4 * ranks));
  }
  table.rules.insert(table.rules.end(), predicted.begin(), predicted.end());
  rules::sort_rules(table.rules);
}

}  // namespace collscope::tune
