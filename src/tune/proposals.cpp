#include "tune/proposals.hpp"

#include <algorithm>
#include <cmath>

namespace collscope::tune {
namespace {

constexpr double never = 1e9;
// What one more threshold must gain to be worth having, in log time summed over the sizes.
constexpr double threshold_penalty = 0.07;

// The cheapest path through a table of costs, by Viterbi's recurrence.
std::vector<std::size_t> cheapest_path(const std::vector<std::vector<double>>& costs) {
  std::vector<std::vector<double>> totals = costs;
  const auto best_of = [&](std::size_t row) {
    return static_cast<std::size_t>(std::ranges::min_element(totals[row]) - totals[row].begin());
  };
  for (std::size_t row = 1; row < totals.size(); ++row) {
    const double changed = totals[row - 1][best_of(row - 1)] + threshold_penalty;
    for (std::size_t c = 0; c < totals[row].size(); ++c) {
      totals[row][c] += std::min(totals[row - 1][c], changed);
    }
  }
  std::vector<std::size_t> path(costs.size());
  for (std::size_t row = costs.size(); row-- > 0;) {
    path[row] = best_of(row);
    if (row + 1 < costs.size() &&
        totals[row][path[row + 1]] <= totals[row][path[row]] + threshold_penalty) {
      path[row] = path[row + 1];
    }
  }
  return path;
}

// The candidate that gains most over all sizes, among those that clearly lose at none. A size at
// which it has yet to be timed counts as a tie, and the search then times it there.
std::size_t best_at_all_sizes(const SearchSpace& space, const std::vector<std::size_t>& points,
                              const std::vector<std::vector<double>>& costs, double margin) {
  std::vector<double> totals(space.candidates.size());
  for (std::size_t c = 1; c < totals.size(); ++c) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double cost = costs[i][c];
      if (cost == never && space.points[points[i]].by_candidate[c].is_usable) continue;
      totals[c] += cost > 4 * std::log1p(margin)
                       ? never
                       : cost * space.points[points[i]].time_share.value_or(1);
    }
  }
  return static_cast<std::size_t>(std::ranges::min_element(totals) - totals.begin());
}

void propose_for(rules::Layer layer, const SearchSpace& space, const Scores& scores, double margin,
                 std::vector<Proposal>& proposals) {
  std::vector<std::size_t> points;
  std::vector<std::vector<double>> costs;
  for (std::size_t p = 0; p < space.points.size(); ++p) {
    const std::vector<Score>& at_point = scores.by_point[p];
    if (at_point[0].launches == 0) continue;
    const double baseline = at_point[choice_at(space, proposals, rules::Layer::library, p)].log_ns;
    points.push_back(p);
    std::vector<double>& row = costs.emplace_back(at_point.size(), never);
    row[0] = 0;
    for (std::size_t c = 1; c < at_point.size(); ++c) {
      if (space.candidates[c].layer != layer || at_point[c].launches == 0) continue;
      row[c] = at_point[c].log_ns - baseline + std::log1p(margin);
    }
  }
  const std::vector<std::size_t> path =
      space.has_one_choice(layer)
          ? std::vector(points.size(), best_at_all_sizes(space, points, costs, margin))
          : cheapest_path(costs);
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (path[i] == 0) continue;
    const bool breaks = space.points[points[i]].follows_gap && !space.has_one_choice(layer);
    if (i == 0 || path[i - 1] != path[i] || breaks) proposals.push_back({path[i], points[i]});
    proposals.back().last = points[i];
  }
}

}  // namespace

std::vector<Proposal> propose(const SearchSpace& space, const Scores& scores, double margin) {
  std::vector<Proposal> proposals;
  for (const rules::Layer layer : {rules::Layer::library, rules::Layer::preload}) {
    propose_for(layer, space, scores, margin, proposals);
  }
  return proposals;
}

std::size_t choice_at(const SearchSpace& space, const std::vector<Proposal>& proposals,
                      rules::Layer layer, std::size_t point) {
  for (const auto& [candidate, first, last] : proposals) {
    if (space.candidates[candidate].layer == layer && first <= point && point <= last) {
      return candidate;
    }
  }
  return 0;
}

rules::Rule rule_of(const SearchSpace& space, const Scores& scores,
                    const std::vector<Proposal>& proposals, const Proposal& proposal) {
  const auto& [candidate, first, last] = proposal;
  const auto& [name, layer, parent] = space.candidates[candidate];
  rules::Rule rule{space.series, layer, space.points[first].bytes, space.points[last].bytes, name};
  if (first == 0 && space.is_least_size(rule.from_bytes)) rule.from_bytes = 0;
  if (choice_at(space, proposals, layer, last + 1) != 0 && !space.points[last + 1].follows_gap) {
    rule.to_bytes = space.points[last + 1].bytes - 1;
  }
  if (space.has_one_choice(layer)) {
    rule.from_bytes = 0;
    rule.to_bytes = rules::any_size;
  }
  double log_gain = 0;
  for (std::size_t p = first; p <= last; ++p) {
    const Score& own = scores.by_point[p][candidate];
    const Score& baseline = scores.by_point[p][0];
    if (own.launches == 0 || baseline.launches == 0) continue;
    rule.evidence.push_back(
        {space.points[p].bytes, std::exp(baseline.log_ns), std::exp(own.log_ns)});
    log_gain += baseline.log_ns - own.log_ns;
    rule.gain.launches = std::max(rule.gain.launches, own.launches);
  }
  rule.gain.speedup = std::exp(log_gain / static_cast<double>(rule.evidence.size()));
  return rule;
}

}  // namespace collscope::tune
