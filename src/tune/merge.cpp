#include "tune/merge.hpp"

#include <algorithm>
#include <cmath>

namespace collscope {
namespace {

constexpr double never = 1e9;
// In log time, summed over sizes: what a further threshold must gain.
constexpr double price_of_a_threshold = 0.07;

// The cheapest path through a table of costs, by Viterbi's recurrence.
std::vector<std::size_t> cheapest_path(const std::vector<std::vector<double>>& costs) {
  std::vector<std::vector<double>> totals = costs;
  const auto best_of = [&](std::size_t row) {
    return static_cast<std::size_t>(std::ranges::min_element(totals[row]) - totals[row].begin());
  };
  for (std::size_t row = 1; row < totals.size(); ++row) {
    const double changed = totals[row - 1][best_of(row - 1)] + price_of_a_threshold;
    for (std::size_t c = 0; c < totals[row].size(); ++c) {
      totals[row][c] += std::min(totals[row - 1][c], changed);
    }
  }
  std::vector<std::size_t> path(costs.size());
  for (std::size_t row = costs.size(); row-- > 0;) {
    path[row] = best_of(row);
    if (row + 1 < costs.size() &&
        totals[row][path[row + 1]] <= totals[row][path[row]] + price_of_a_threshold) {
      path[row] = path[row + 1];
    }
  }
  return path;
}

void propose_for(Layer layer, const SearchSpace& course, const Scores& standings, double margin,
                 std::vector<Proposal>& proposals) {
  std::vector<std::size_t> heats;
  std::vector<std::vector<double>> costs;
  for (std::size_t h = 0; h < course.heats.size(); ++h) {
    const std::vector<Score>& forms = standings.forms[h];
    if (forms[0].launches == 0) continue;
    const double baseline = forms[choice_at(course, proposals, Layer::library, h)].log_ns;
    heats.push_back(h);
    std::vector<double>& row = costs.emplace_back(forms.size(), never);
    row[0] = 0;
    for (std::size_t c = 1; c < forms.size(); ++c) {
      if (course.contenders[c].layer != layer || forms[c].launches == 0) continue;
      row[c] = forms[c].log_ns - baseline + std::log1p(margin);
    }
  }
  const std::vector<std::size_t> path = cheapest_path(costs);
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (path[i] == 0) continue;
    if (i == 0 || path[i - 1] != path[i]) proposals.push_back({path[i], heats[i]});
    proposals.back().last = heats[i];
  }
}

}  // namespace

std::vector<Proposal> propose(const SearchSpace& course, const Scores& standings, double margin) {
  std::vector<Proposal> proposals;
  for (const Layer layer : {Layer::library, Layer::preload}) {
    propose_for(layer, course, standings, margin, proposals);
  }
  return proposals;
}

std::size_t choice_at(const SearchSpace& course, const std::vector<Proposal>& proposals,
                      Layer layer, std::size_t heat) {
  for (const auto& [contender, first, last] : proposals) {
    if (course.contenders[contender].layer == layer && first <= heat && heat <= last) {
      return contender;
    }
  }
  return 0;
}

Rule rule_of(const SearchSpace& course, const Scores& standings,
             const std::vector<Proposal>& proposals, const Proposal& proposal) {
  const auto& [contender, first, last] = proposal;
  const auto& [name, layer, parent] = course.contenders[contender];
  Rule rule{course.series, layer, course.heats[first].bytes, course.heats[last].bytes, name};
  // Below a few elements, size makes no difference.
  if (first == 0 && rule.from_bytes <= std::max<Count>(64, 2 * course.unit_bytes)) {
    rule.from_bytes = 0;
  }
  if (choice_at(course, proposals, layer, last + 1) != 0) {
    rule.to_bytes = course.heats[last + 1].bytes - 1;
  }
  double log_gain = 0;
  for (std::size_t h = first; h <= last; ++h) {
    const Score& own = standings.forms[h][contender];
    const Score& baseline = standings.forms[h][0];
    if (own.launches == 0 || baseline.launches == 0) continue;
    rule.evidence.push_back(
        {course.heats[h].bytes, std::exp(baseline.log_ns), std::exp(own.log_ns)});
    log_gain += baseline.log_ns - own.log_ns;
    rule.gain.launches = std::max(rule.gain.launches, own.launches);
  }
  rule.gain.speedup = std::exp(log_gain / static_cast<double>(rule.evidence.size()));
  return rule;
}

}  // namespace collscope
