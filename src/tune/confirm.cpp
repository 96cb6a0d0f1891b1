#include "tune/confirm.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "stats/shift.hpp"
#include "stats/student.hpp"
#include "support/units.hpp"

namespace collscope::tune {
namespace {

// The significance level of each of the two tests: after the first launches, and after twice as
// many.
constexpr double level = 0.02;
// After this many launches, clearly useless rules are dropped. That can only reject, so it uses up
// none of the significance level.
constexpr int early_launches = 2;
// A size whose default takes longer than this is confirmed only if its rule has no quicker size.
constexpr double slowest_confirmed_ns = 2e6;

struct ProposedRule {
  std::size_t space;
  Proposal proposal;
  rules::Rule rule;
  /// The sizes to confirm. The candidate is the library layer's choice at that size, which a
  /// preload rule must not lose to.
  std::vector<MeasureRequest> checks;
  bool is_decided = false;
};

// Picks the smallest, middle and largest of the rule's sizes that are cheap enough to time.
std::vector<std::size_t> points_to_confirm(const Scores& scores, const Proposal& proposal) {
  std::vector<std::size_t> points;
  for (std::size_t p = proposal.first; p <= proposal.last; ++p) {
    const Score& own = scores.by_point[p][proposal.candidate];
    if (own.launches == 0 || scores.by_point[p][0].launches == 0) continue;
    if (points.empty() || scores.by_point[p][0].log_ns < std::log(slowest_confirmed_ns))
      points.push_back(p);
  }
  if (points.size() > 3) points = {points.front(), points[points.size() / 2], points.back()};
  return points;
}

class RuleConfirmer {
 public:
  RuleConfirmer(const std::vector<SearchSpace>& spaces, const ConfirmationRule& rule)
      : spaces_(spaces), rule_(rule) {
    for (std::size_t i = 0; i < spaces.size(); ++i) {
      const Scores scores(spaces[i]);
      const std::vector<Proposal> proposals = propose(spaces[i], scores, rule.margin);
      for (const Proposal& proposal : proposals) {
        ProposedRule& proposed = proposed_.emplace_back(
            ProposedRule{i, proposal, rule_of(spaces[i], scores, proposals, proposal), {}});
        for (const std::size_t p : points_to_confirm(scores, proposal)) {
          proposed.checks.push_back({p, choice_at(spaces[i], proposals, rules::Layer::library, p)});
        }
      }
    }
  }

  Confirmation run() {
    Confirmation result;
    for (const int rounds : {rule_.launches, 2 * rule_.launches}) {
      for (int round = 1; round <= rounds; ++round) {
        if (round == early_launches + 1) drop_useless_rules();
        result.requests = missing_measurements(round);
        if (std::ranges::all_of(result.requests, &std::vector<MeasureRequest>::empty)) continue;
        result.round = round;
        return result;
      }
      judge(rounds, rounds > rule_.launches);
    }
    for (const ProposedRule& proposed : proposed_) {
      (proposed.rule.objection.empty() ? result.accepted : result.rejected)
          .push_back(proposed.rule);
    }
    return result;
  }

 private:
  const CandidateTimes& times_of(const ProposedRule& proposed, std::size_t point,
                                 std::size_t candidate) const {
    return spaces_[proposed.space].points[point].by_candidate[candidate];
  }

  std::vector<std::vector<MeasureRequest>> missing_measurements(int round) const {
    std::vector<std::vector<MeasureRequest>> requests(spaces_.size());
    for (const ProposedRule& proposed : proposed_) {
      for (const auto& [point, library_choice] : proposed.checks) {
        for (const std::size_t c : {std::size_t{0}, library_choice, proposed.proposal.candidate}) {
          const CandidateTimes& it = times_of(proposed, point, c);
          if (proposed.is_decided || !it.is_usable || it.fresh_ns.contains(round) ||
              std::ranges::count(requests[proposed.space], MeasureRequest{point, c}) > 0) {
            continue;
          }
          requests[proposed.space].push_back({point, c});
        }
      }
    }
    return requests;
  }

  double median_ns(const ProposedRule& proposed, std::size_t point, std::size_t candidate,
                   int rounds) const {
    std::vector<double> times;
    for (const auto& [round, ns] : times_of(proposed, point, candidate).fresh_ns) {
      if (round <= rounds) times.push_back(ns);
    }
    return stats::median(times);
  }

  // Each launch gives one value: the mean over the sizes of the log of the paired ratio.
  rules::Gain gain_of(const ProposedRule& proposed, int rounds) const {
    std::vector<double> logs(rounds);
    for (int round = 1; round <= rounds; ++round) {
      for (const auto& [point, library_choice] : proposed.checks) {
        logs[round - 1] +=
            std::log(times_of(proposed, point, 0).fresh_ns.at(round) /
                     times_of(proposed, point, proposed.proposal.candidate).fresh_ns.at(round)) /
            static_cast<double>(proposed.checks.size());
      }
    }
    const double mean = std::accumulate(logs.begin(), logs.end(), 0.0) / rounds;
    double squares = 0;
    for (const double value : logs) squares += (value - mean) * (value - mean);
    const double error = std::max(std::sqrt(squares / (rounds - 1) / rounds), 1e-9);
    const double reach = stats::student_quantile(0.025, rounds - 1) * error;
    return {std::exp(mean), stats::Interval{std::exp(mean - reach), std::exp(mean + reach)}, rounds,
            stats::student_tail(mean / error, rounds - 1)};
  }

  // Returns why the rule fails, if it does. Also puts the fresh times into its evidence.
  std::string objection_to(ProposedRule& proposed, int rounds) const {
    std::string objection;
    double log_gain_on_library = 0;
    for (const auto& [point, library_choice] : proposed.checks) {
      const Count bytes = spaces_[proposed.space].points[point].bytes;
      const rules::Evidence fresh{bytes, median_ns(proposed, point, 0, rounds),
                                  median_ns(proposed, point, proposed.proposal.candidate, rounds),
                                  true};
      *std::ranges::find(proposed.rule.evidence, bytes, &rules::Evidence::bytes) = fresh;
      log_gain_on_library +=
          std::log(median_ns(proposed, point, library_choice, rounds) / fresh.tuned_ns);
      if (fresh.tuned_ns > fresh.default_ns * (1 + 3 * rule_.margin)) {
        objection = fmt::format("it was slower at {}", support::format_size(bytes));
      }
    }
    if (proposed.rule.gain.speedup < 1 + rule_.margin) return "its gain is within the margin";
    return log_gain_on_library < 0 ? "the library's rule is as fast" : objection;
  }

  void drop_useless_rules() {
    for (ProposedRule& proposed : proposed_) {
      if (proposed.is_decided) continue;
      const rules::Gain gain = gain_of(proposed, early_launches);
      if (gain.speedup >= 1 + rule_.margin / 2) continue;
      proposed.rule.gain = gain;
      proposed.rule.objection = objection_to(proposed, early_launches);
      proposed.is_decided = true;
    }
  }

  void judge(int rounds, bool is_last) {
    std::vector<ProposedRule*> open;
    std::vector<double> p_values;
    for (ProposedRule& proposed : proposed_) {
      if (proposed.is_decided) continue;
      open.push_back(&proposed);
      proposed.rule.gain = gain_of(proposed, rounds);
      p_values.push_back(proposed.rule.gain.p_value.value());
    }
    p_values = stats::holm_adjusted(p_values);
    for (std::size_t i = 0; i < open.size(); ++i) {
      rules::Rule& rule = open[i]->rule;
      rule.gain.p_value = p_values[i];
      rule.objection = objection_to(*open[i], rounds);
      if (rule.objection.empty() && p_values[i] > level)
        rule.objection = "its gain is within the noise";
      open[i]->is_decided =
          rule.objection.empty() || is_last || rule.gain.speedup < 1 + rule_.margin / 2;
    }
  }

  const std::vector<SearchSpace>& spaces_;
  ConfirmationRule rule_;
  std::vector<ProposedRule> proposed_;
};

}  // namespace

Confirmation confirm(const std::vector<SearchSpace>& spaces, const ConfirmationRule& rule) {
  return RuleConfirmer(spaces, rule).run();
}

std::vector<rules::Rule> unconfirmed_rules(const std::vector<SearchSpace>& spaces, double margin) {
  std::vector<rules::Rule> rules;
  for (const SearchSpace& space : spaces) {
    const Scores scores(space);
    const std::vector<Proposal> proposals = propose(space, scores, margin);
    for (const Proposal& it : proposals) rules.push_back(rule_of(space, scores, proposals, it));
  }
  return rules;
}

}  // namespace collscope::tune
