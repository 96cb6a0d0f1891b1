// Successive elimination (Even-Dar, Mannor and Mansour, JMLR 7, 2006) at each size, with a halving
// cap on the survivors (Karnin, Koren and Somekh, ICML 2013). Nearly all the time of a sweep goes
// into its largest sizes, so those are timed last, and only for candidates that were competitive at
// smaller sizes.
#include "tune/search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "tune/proposals.hpp"

namespace collscope::tune {
namespace {

// Every candidate is timed at sizes up to this.
constexpr Count cheap_bytes = 256 << 10;
// A size whose calls take longer than this overruns the search's time for a case, and so gets fewer
// launches.
constexpr double costly_ns = 1e6;
// A candidate is timed only if its forecast, or for a variant its parent's time, is within this
// much of the leader's log time.
constexpr double forecast_slack = 0.5;
constexpr double parent_slack = 0.4;
// A candidate this close to the leader, in log time, is as good as the leader.
constexpr double indifference = 0.015;
constexpr double standard_errors = 1.3;
constexpr double usual_share = 0.1;

class Search {
 public:
  Search(const SearchSpace& space, double margin)
      : space_(space), scores_(space), proposals_(propose(space, scores_, margin)) {}

  std::vector<MeasureRequest> next_requests() {
    for (std::size_t p = 0; p < space_.points.size(); ++p) {
      if (!space_.points[p].by_candidate[0].is_usable || !is_open(p)) continue;
      request(p, 0, 1);
      for (const rules::Layer layer : {rules::Layer::library, rules::Layer::preload}) {
        if (!space_.points[p].is_added) request_first_launches(p, layer);
        request_neighbouring_winners(p, layer);
        request_close_candidates(p, layer);
      }
    }
    return {requests_.begin(), requests_.end()};
  }

  std::vector<Count> sizes() const {
    std::vector<Count> sizes;
    for (std::size_t p = 1; p < space_.points.size(); ++p) {
      if (score(p - 1, 0).launches == 0 || score(p, 0).launches == 0) continue;
      const auto low = static_cast<double>(std::max(space_.points[p - 1].bytes, space_.unit_bytes));
      const auto high = static_cast<double>(space_.points[p].bytes);
      const bool matters =
          changes_at(p, rules::Layer::library) || changes_at(p, rules::Layer::preload);
      if (!matters || high <= low * (is_costly(p) ? 3 : 1.6)) continue;
      const Count middle = round_size(std::sqrt(low * high));
      if (middle > space_.points[p - 1].bytes && middle < space_.points[p].bytes) {
        sizes.push_back(middle);
      }
    }
    return sizes;
  }

 private:
  const Score& score(std::size_t p, std::size_t c) const { return scores_.by_point[p][c]; }
  bool competes(std::size_t c, rules::Layer layer) const {
    return c == 0 || space_.candidates[c].layer == layer;
  }

  // A candidate of the preload layer has to beat the library's too.
  std::size_t leader(std::size_t p, rules::Layer layer) const {
    std::size_t best = 0;
    for (std::size_t c = 1; c < space_.candidates.size(); ++c) {
      if (score(p, c).launches == 0 || (layer == rules::Layer::library && !competes(c, layer)))
        continue;
      if (score(p, best).launches == 0 || score(p, c).log_ns < score(p, best).log_ns) best = c;
    }
    return best;
  }

  bool is_costly(std::size_t p) const {
    return score(p, 0).launches > 0 &&
           score(p, leader(p, rules::Layer::preload)).log_ns > std::log(costly_ns) &&
           space_.points[p].bytes > cheap_bytes;
  }

  bool is_cheap(std::size_t p) const { return p < 2 || space_.points[p].bytes <= cheap_bytes; }

  // A large size is not timed until one an eighth as large has been.
  bool is_open(std::size_t p) const {
    if (is_cheap(p) || space_.points[p].is_added) return true;
    std::size_t below = p - 1;
    while (below > 0 && space_.points[below - 1].bytes * 8 >= space_.points[p].bytes) --below;
    return score(below, 0).launches > 0 || !space_.points[below].by_candidate[0].is_usable;
  }

  void request(std::size_t p, std::size_t c, int launches) {
    if (space_.points[p].by_candidate[c].is_usable &&
        score(p, c).launches < (space_.is_exact ? 1 : launches)) {
      requests_.insert({p, c});
    }
  }

  // Extrapolates a candidate's log time along the line through its two nearest smaller sizes.
  // Returns nothing if it was not timed at two.
  std::optional<double> forecast(std::size_t p, std::size_t c) const {
    std::vector<std::pair<double, double>> points;
    for (std::size_t below = p; below-- > 0 && points.size() < 2;) {
      const auto bytes = static_cast<double>(space_.points[below].bytes);
      if (score(below, c).launches > 0 && (points.empty() || 2 * bytes <= points[0].first)) {
        points.emplace_back(bytes, std::exp(score(below, c).log_ns));
      }
    }
    if (points.size() < 2) return std::nullopt;
    const auto [bytes, ns] = points[0];
    const double slope =
        std::clamp((ns - points[1].second) / (bytes - points[1].first), 0.0, ns / bytes);
    return std::log(ns + slope * (static_cast<double>(space_.points[p].bytes) - bytes));
  }

  // Requests a first launch for the untimed candidates that have a chance at this size.
  void request_first_launches(std::size_t p, rules::Layer layer) {
    const std::size_t best = leader(p, layer);
    const bool has_begun = score(p, 0).launches > 0;
    std::vector<std::pair<double, std::size_t>> forecasts;
    for (std::size_t c = 1; c < space_.candidates.size(); ++c) {
      if (!competes(c, layer) || score(p, c).launches > 0 ||
          !space_.points[p].by_candidate[c].is_usable) {
        continue;
      }
      if (const std::size_t parent = space_.candidates[c].parent; parent != 0) {
        if (has_begun && is_promising(p, c, score(p, best).log_ns)) request(p, c, 1);
      } else if (const auto expected = is_cheap(p) ? std::nullopt : forecast(p, c)) {
        forecasts.emplace_back(*expected, c);
      } else {
        request(p, c, 1);
      }
    }
    // Only three are requested at a time, since each result can rule out the rest.
    std::ranges::sort(forecasts);
    forecasts.resize(std::min<std::size_t>(forecasts.size(), 3));
    for (const auto& [expected, c] : forecasts) {
      // Where the leader beat its own forecast, others may too.
      const double bar = has_begun ? std::max(score(p, best).log_ns, forecast(p, best).value_or(0))
                                   : forecasts[0].first;
      if (expected < bar + forecast_slack) request(p, c, 1);
    }
  }

  // A variant is worth timing if its forecast, or else its parent, is near the leader. Segments can
  // change everything at large sizes, so every variant is also timed at the largest cheap size; if
  // it wins there, it is tried at the neighbouring sizes.
  bool is_promising(std::size_t p, std::size_t c, double best_log_ns) const {
    const std::size_t parent = space_.candidates[c].parent;
    const bool is_last_cheap = is_cheap(p) && (p + 1 == space_.points.size() || !is_cheap(p + 1));
    if (is_last_cheap) return true;
    if (const auto expected = is_cheap(p) ? std::nullopt : forecast(p, c)) {
      return *expected < best_log_ns + forecast_slack / 2;
    }
    if (!space_.points[p].by_candidate[parent].is_usable) return is_cheap(p);
    return score(p, parent).launches > 0 && score(p, parent).log_ns < best_log_ns + parent_slack;
  }

  // Rules can only be merged across sizes at which their winner has been measured. A second launch
  // keeps one disturbed time from splitting a rule.
  void request_neighbouring_winners(std::size_t p, rules::Layer layer) {
    for (const std::size_t other : {p - 1, p + 1}) {
      if (other >= space_.points.size() || score(other, 0).launches == 0) continue;
      const int launches = is_costly(p) || score(p, 0).launches == 0 ? 1 : 2;
      const std::size_t c = choice_at(space_, proposals_, layer, other);
      const bool is_due = is_cheap(p) || space_.points[p].is_added || space_.has_one_choice(layer);
      const auto expected = is_due ? std::nullopt : forecast(p, c);
      const bool is_hopeless =
          expected && (score(p, 0).launches == 0 ||
                       *expected > score(p, leader(p, layer)).log_ns + 2 * forecast_slack);
      if (c != 0 && !is_hopeless) request(p, c, launches);
    }
  }

  void request_close_candidates(std::size_t p, rules::Layer layer) {
    const std::size_t best = leader(p, layer);
    const Score& lead = score(p, best);
    if (score(p, 0).launches == 0) return;
    // A workload's sizes get launches by their share of its time.
    const double share = space_.points[p].time_share.value_or(usual_share);
    const int most_launches = is_costly(p) || share < usual_share / 5 ? 2
                              : share > 2 * usual_share               ? 5
                                                                      : 3;
    std::vector<std::pair<double, std::size_t>> close;
    for (std::size_t c = 0; c < space_.candidates.size(); ++c) {
      const Score& own = score(p, c);
      if (c == best || own.launches == 0 ||
          !(competes(c, layer) || c == leader(p, rules::Layer::library))) {
        continue;
      }
      if (layer == rules::Layer::preload && !competes(c, layer) && !competes(best, layer)) continue;
      const double error = scores_.noise[p] * std::sqrt(1.0 / own.launches + 1.0 / lead.launches);
      if (own.log_ns - lead.log_ns + indifference < standard_errors * error) {
        close.emplace_back(own.log_ns, c);
      }
    }
    std::ranges::sort(close);
    bool is_undecided = false;
    for (std::size_t place = 0; place < close.size(); ++place) {
      const std::size_t c = close[place].second;
      const std::size_t survivors =
          std::max<std::size_t>(1, (is_costly(p) ? 2U : 16U) >> score(p, c).launches);
      if (place >= survivors || score(p, c).launches >= most_launches) continue;
      request(p, c, most_launches);
      is_undecided = true;
    }
    if (is_undecided) request(p, best, most_launches);
  }

  bool changes_at(std::size_t p, rules::Layer layer) const {
    return choice_at(space_, proposals_, layer, p - 1) != choice_at(space_, proposals_, layer, p);
  }

  // Rounds to a power of two or one and a half times one, as applications' sizes tend to be.
  Count round_size(double bytes) const {
    const auto below = static_cast<Count>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
    const double excess = bytes / static_cast<double>(below);
    const Count round = excess < 1.22 ? below : excess < 1.73 ? below + below / 2 : 2 * below;
    return round / space_.unit_bytes * space_.unit_bytes;
  }

  const SearchSpace& space_;
  Scores scores_;
  std::vector<Proposal> proposals_;
  std::set<MeasureRequest> requests_;
};

}  // namespace

std::vector<MeasureRequest> search_requests(const SearchSpace& space, double margin) {
  return Search(space, margin).next_requests();
}

std::vector<Count> sizes_to_add(const SearchSpace& space, double margin) {
  return Search(space, margin).sizes();
}

}  // namespace collscope::tune
