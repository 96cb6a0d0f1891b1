#include "tune/confirm.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "stats/shift.hpp"
#include "stats/student.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

// For each of the two looks at the data.
constexpr double level = 0.02;
// A look that can only reject, and so costs none of that level.
constexpr int first_look = 2;
// A size that takes longer is confirmed only if its rule has no quicker one.
constexpr double dearest_ns = 2e6;

struct Claimed {
  std::size_t course;
  Proposal proposal;
  Rule rule;
  /// Each with the library layer's choice there, which a preload rule must not lose to.
  std::vector<MeasureRequest> heats;
  bool is_decided = false;
};

// The ends and the middle, among the sizes that are cheap enough.
std::vector<std::size_t> heats_to_confirm(const Scores& standings, const Proposal& proposal) {
  std::vector<std::size_t> heats;
  for (std::size_t h = proposal.first; h <= proposal.last; ++h) {
    const Score& own = standings.forms[h][proposal.contender];
    if (own.launches == 0 || standings.forms[h][0].launches == 0) continue;
    if (heats.empty() || standings.forms[h][0].log_ns < std::log(dearest_ns)) heats.push_back(h);
  }
  if (heats.size() > 3) heats = {heats.front(), heats[heats.size() / 2], heats.back()};
  return heats;
}

class Jury {
 public:
  Jury(const std::vector<SearchSpace>& courses, const ConfirmationRule& rule)
      : courses_(courses), rule_(rule) {
    for (std::size_t i = 0; i < courses.size(); ++i) {
      const Scores standings(courses[i]);
      const std::vector<Proposal> proposals = propose(courses[i], standings, rule.margin);
      for (const Proposal& proposal : proposals) {
        Claimed& claim = claims_.emplace_back(
            Claimed{i, proposal, rule_of(courses[i], standings, proposals, proposal), {}});
        for (const std::size_t h : heats_to_confirm(standings, proposal)) {
          claim.heats.push_back({h, choice_at(courses[i], proposals, Layer::library, h)});
        }
      }
    }
  }

  Confirmation deliberate() {
    Confirmation result;
    for (const int rounds : {rule_.launches, 2 * rule_.launches}) {
      for (int round = 1; round <= rounds; ++round) {
        if (round == first_look + 1) drop_the_hopeless();
        result.errands = lacking(round);
        if (std::ranges::all_of(result.errands, &std::vector<MeasureRequest>::empty)) continue;
        result.round = round;
        return result;
      }
      judge(rounds, rounds > rule_.launches);
    }
    for (const Claimed& claim : claims_) {
      (claim.rule.objection.empty() ? result.accepted : result.rejected).push_back(claim.rule);
    }
    return result;
  }

 private:
  const CandidateTimes& showing(const Claimed& claim, std::size_t heat,
                                std::size_t contender) const {
    return courses_[claim.course].heats[heat].showings[contender];
  }

  std::vector<std::vector<MeasureRequest>> lacking(int round) const {
    std::vector<std::vector<MeasureRequest>> errands(courses_.size());
    for (const Claimed& claim : claims_) {
      for (const auto& [heat, rival] : claim.heats) {
        for (const std::size_t c : {std::size_t{0}, rival, claim.proposal.contender}) {
          const CandidateTimes& it = showing(claim, heat, c);
          if (claim.is_decided || !it.is_fit || it.fresh_ns.contains(round) ||
              std::ranges::count(errands[claim.course], MeasureRequest{heat, c}) > 0) {
            continue;
          }
          errands[claim.course].push_back({heat, c});
        }
      }
    }
    return errands;
  }

  double median_ns(const Claimed& claim, std::size_t heat, std::size_t contender,
                   int rounds) const {
    std::vector<double> times;
    for (const auto& [round, ns] : showing(claim, heat, contender).fresh_ns) {
      if (round <= rounds) times.push_back(ns);
    }
    return median(times);
  }

  // One value for each launch: the mean over the sizes of the log of the paired ratio.
  Gain gain_of(const Claimed& claim, int rounds) const {
    std::vector<double> logs(rounds);
    for (int round = 1; round <= rounds; ++round) {
      for (const auto& [heat, rival] : claim.heats) {
        logs[round - 1] +=
            std::log(showing(claim, heat, 0).fresh_ns.at(round) /
                     showing(claim, heat, claim.proposal.contender).fresh_ns.at(round)) /
            static_cast<double>(claim.heats.size());
      }
    }
    const double mean = std::accumulate(logs.begin(), logs.end(), 0.0) / rounds;
    double squares = 0;
    for (const double value : logs) squares += (value - mean) * (value - mean);
    const double error = std::max(std::sqrt(squares / (rounds - 1) / rounds), 1e-9);
    const double reach = student_quantile(0.025, rounds - 1) * error;
    return {std::exp(mean), Interval{std::exp(mean - reach), std::exp(mean + reach)}, rounds,
            student_tail(mean / error, rounds - 1)};
  }

  // Also puts the fresh times into the evidence.
  std::string objection_to(Claimed& claim, int rounds) const {
    std::string objection;
    double log_gain_on_library = 0;
    for (const auto& [heat, rival] : claim.heats) {
      const Count bytes = courses_[claim.course].heats[heat].bytes;
      const Evidence fresh{bytes, median_ns(claim, heat, 0, rounds),
                           median_ns(claim, heat, claim.proposal.contender, rounds), true};
      *std::ranges::find(claim.rule.evidence, bytes, &Evidence::bytes) = fresh;
      log_gain_on_library += std::log(median_ns(claim, heat, rival, rounds) / fresh.tuned_ns);
      if (fresh.tuned_ns > fresh.default_ns * (1 + 3 * rule_.margin)) {
        objection = fmt::format("it was slower at {}", format_size(bytes));
      }
    }
    if (claim.rule.gain.speedup < 1 + rule_.margin) return "its gain is within the margin";
    return log_gain_on_library < 0 ? "the library's rule is as fast" : objection;
  }

  void drop_the_hopeless() {
    for (Claimed& claim : claims_) {
      if (claim.is_decided || gain_of(claim, first_look).speedup >= 1 + rule_.margin / 2) continue;
      claim.rule.gain = gain_of(claim, first_look);
      claim.rule.objection = objection_to(claim, first_look);
      claim.is_decided = true;
    }
  }

  void judge(int rounds, bool is_last) {
    std::vector<Claimed*> open;
    std::vector<double> p_values;
    for (Claimed& claim : claims_) {
      if (claim.is_decided) continue;
      open.push_back(&claim);
      claim.rule.gain = gain_of(claim, rounds);
      p_values.push_back(claim.rule.gain.p_value.value());
    }
    p_values = holm_adjusted(p_values);
    for (std::size_t i = 0; i < open.size(); ++i) {
      Rule& rule = open[i]->rule;
      rule.gain.p_value = p_values[i];
      rule.objection = objection_to(*open[i], rounds);
      if (rule.objection.empty() && p_values[i] > level)
        rule.objection = "its gain is within the noise";
      open[i]->is_decided =
          rule.objection.empty() || is_last || rule.gain.speedup < 1 + rule_.margin / 2;
    }
  }

  const std::vector<SearchSpace>& courses_;
  ConfirmationRule rule_;
  std::vector<Claimed> claims_;
};

}  // namespace

Confirmation confirm(const std::vector<SearchSpace>& courses, const ConfirmationRule& rule) {
  return Jury(courses, rule).deliberate();
}

std::vector<Rule> unconfirmed_rules(const std::vector<SearchSpace>& courses, double margin) {
  std::vector<Rule> rules;
  for (const SearchSpace& course : courses) {
    const Scores standings(course);
    const std::vector<Proposal> proposals = propose(course, standings, margin);
    for (const Proposal& it : proposals) rules.push_back(rule_of(course, standings, proposals, it));
  }
  return rules;
}

}  // namespace collscope
