// Successive elimination (Even-Dar, Mannor and Mansour, JMLR 7, 2006) at each size, with a halving
// cap on the survivors (Karnin, Koren and Somekh, ICML 2013). Nearly all the time of a sweep goes
// into its largest sizes, so those open last, and only to contenders that smaller sizes leave a
// chance.
#include "tune/search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "tune/merge.hpp"

namespace collscope {
namespace {

// Up to here every contender is tried.
constexpr Count cheap_bytes = 256 << 10;
// From this time on, a case costs more than the search's time for it.
constexpr double dear_ns = 1e6;
// How far behind the leader, in log time, a forecast or a variant's parent may be.
constexpr double forecast_slack = 0.5;
constexpr double parent_slack = 0.4;
// Nearer than this to the leader, it does not matter who wins.
constexpr double indifference = 0.015;
constexpr double standard_errors = 1.3;

class Search {
 public:
  Search(const SearchSpace& course, double margin)
      : course_(course), standings_(course), proposals_(propose(course, standings_, margin)) {}

  std::vector<MeasureRequest> errands() {
    for (std::size_t h = 0; h < course_.heats.size(); ++h) {
      if (!course_.heats[h].showings[0].is_fit || !is_open(h)) continue;
      ask(h, 0, 1);
      for (const Layer layer : {Layer::library, Layer::preload}) {
        if (!course_.heats[h].is_added) admit(h, layer);
        invite_neighbours(h, layer);
        race(h, layer);
      }
    }
    return {errands_.begin(), errands_.end()};
  }

  std::vector<Count> sizes() const {
    std::vector<Count> sizes;
    for (std::size_t h = 1; h < course_.heats.size(); ++h) {
      if (form(h - 1, 0).launches == 0 || form(h, 0).launches == 0) continue;
      const auto low =
          static_cast<double>(std::max(course_.heats[h - 1].bytes, course_.unit_bytes));
      const auto high = static_cast<double>(course_.heats[h].bytes);
      const bool matters = std::ranges::any_of(std::array{Layer::library, Layer::preload},
                                               [&](Layer it) { return changes_at(h, it); });
      if (!matters || high <= low * (is_dear(h) ? 3 : 1.6)) continue;
      const Count middle = round_size(std::sqrt(low * high));
      if (middle > course_.heats[h - 1].bytes && middle < course_.heats[h].bytes) {
        sizes.push_back(middle);
      }
    }
    return sizes;
  }

 private:
  const Score& form(std::size_t h, std::size_t c) const { return standings_.forms[h][c]; }
  bool competes(std::size_t c, Layer layer) const {
    return c == 0 || course_.contenders[c].layer == layer;
  }

  // A contender of the preload layer has to beat the library's too.
  std::size_t leader(std::size_t h, Layer layer) const {
    std::size_t best = 0;
    for (std::size_t c = 1; c < course_.contenders.size(); ++c) {
      if (form(h, c).launches == 0 || (layer == Layer::library && !competes(c, layer))) continue;
      if (form(h, best).launches == 0 || form(h, c).log_ns < form(h, best).log_ns) best = c;
    }
    return best;
  }

  bool is_dear(std::size_t h) const {
    return form(h, 0).launches > 0 &&
           form(h, leader(h, Layer::preload)).log_ns > std::log(dear_ns) &&
           course_.heats[h].bytes > cheap_bytes;
  }

  bool is_cheap(std::size_t h) const { return h < 2 || course_.heats[h].bytes <= cheap_bytes; }

  // A dear size waits for one an eighth as large.
  bool is_open(std::size_t h) const {
    if (is_cheap(h) || course_.heats[h].is_added) return true;
    std::size_t below = h - 1;
    while (below > 0 && course_.heats[below - 1].bytes * 8 >= course_.heats[h].bytes) --below;
    return form(below, 0).launches > 0 || !course_.heats[below].showings[0].is_fit;
  }

  void ask(std::size_t h, std::size_t c, int launches) {
    if (course_.heats[h].showings[c].is_fit &&
        form(h, c).launches < (course_.is_exact ? 1 : launches)) {
      errands_.insert({h, c});
    }
  }

  // A line through the two nearest smaller sizes; nothing where there are not two.
  std::optional<double> forecast(std::size_t h, std::size_t c) const {
    std::vector<std::pair<double, double>> points;
    for (std::size_t below = h; below-- > 0 && points.size() < 2;) {
      const auto bytes = static_cast<double>(course_.heats[below].bytes);
      if (form(below, c).launches > 0 && (points.empty() || 2 * bytes <= points[0].first)) {
        points.emplace_back(bytes, std::exp(form(below, c).log_ns));
      }
    }
    if (points.size() < 2) return std::nullopt;
    const auto [bytes, ns] = points[0];
    const double slope =
        std::clamp((ns - points[1].second) / (bytes - points[1].first), 0.0, ns / bytes);
    return std::log(ns + slope * (static_cast<double>(course_.heats[h].bytes) - bytes));
  }

  // Who gets a first launch.
  void admit(std::size_t h, Layer layer) {
    const std::size_t best = leader(h, layer);
    const bool has_begun = form(h, 0).launches > 0;
    std::vector<std::pair<double, std::size_t>> hopefuls;
    for (std::size_t c = 1; c < course_.contenders.size(); ++c) {
      if (!competes(c, layer) || form(h, c).launches > 0 || !course_.heats[h].showings[c].is_fit) {
        continue;
      }
      if (const std::size_t parent = course_.contenders[c].parent; parent != 0) {
        if (has_begun && is_promising(h, c, form(h, best).log_ns)) ask(h, c, 1);
      } else if (const auto expected = is_cheap(h) ? std::nullopt : forecast(h, c)) {
        hopefuls.emplace_back(*expected, c);
      } else {
        ask(h, c, 1);
      }
    }
    // Three at a time, since each result can raise the bar for the rest.
    std::ranges::sort(hopefuls);
    hopefuls.resize(std::min<std::size_t>(hopefuls.size(), 3));
    for (const auto& [expected, c] : hopefuls) {
      // Where the leader beat its own forecast, others may too.
      const double bar = has_begun ? std::max(form(h, best).log_ns, forecast(h, best).value_or(0))
                                   : hopefuls[0].first;
      if (expected < bar + forecast_slack) ask(h, c, 1);
    }
  }

  // A variant, if its parent is near the leader; or, where segments can change everything and
  // trying is cheap, at the last cheap size, from where the neighbours take it up.
  bool is_promising(std::size_t h, std::size_t c, double best_log_ns) const {
    const std::size_t parent = course_.contenders[c].parent;
    const bool is_last_cheap = is_cheap(h) && (h + 1 == course_.heats.size() || !is_cheap(h + 1));
    if (is_last_cheap) return true;
    if (const auto expected = is_cheap(h) ? std::nullopt : forecast(h, c)) {
      return *expected < best_log_ns + forecast_slack / 2;
    }
    if (!course_.heats[h].showings[parent].is_fit) return is_cheap(h);
    return form(h, parent).launches > 0 && form(h, parent).log_ns < best_log_ns + parent_slack;
  }

  // Rules can only be merged across sizes at which their winner has been measured. A second launch
  // keeps one disturbed time from splitting a rule.
  void invite_neighbours(std::size_t h, Layer layer) {
    for (const std::size_t other : {h - 1, h + 1}) {
      if (other >= course_.heats.size() || form(other, 0).launches == 0) continue;
      const int launches = is_dear(h) || form(h, 0).launches == 0 ? 1 : 2;
      const std::size_t c = choice_at(course_, proposals_, layer, other);
      const auto expected =
          is_cheap(h) || course_.heats[h].is_added ? std::nullopt : forecast(h, c);
      const bool is_hopeless =
          expected && (form(h, 0).launches == 0 ||
                       *expected > form(h, leader(h, layer)).log_ns + 2 * forecast_slack);
      if (c != 0 && !is_hopeless) ask(h, c, launches);
    }
  }

  void race(std::size_t h, Layer layer) {
    const std::size_t best = leader(h, layer);
    const Score& lead = form(h, best);
    if (form(h, 0).launches == 0) return;
    const int most_launches = is_dear(h) ? 2 : 3;
    std::vector<std::pair<double, std::size_t>> close;
    for (std::size_t c = 0; c < course_.contenders.size(); ++c) {
      const Score& own = form(h, c);
      if (c == best || own.launches == 0 ||
          !(competes(c, layer) || c == leader(h, Layer::library))) {
        continue;
      }
      if (layer == Layer::preload && !competes(c, layer) && !competes(best, layer)) continue;
      const double error =
          standings_.noise[h] * std::sqrt(1.0 / own.launches + 1.0 / lead.launches);
      if (own.log_ns - lead.log_ns + indifference < standard_errors * error) {
        close.emplace_back(own.log_ns, c);
      }
    }
    std::ranges::sort(close);
    bool is_contested = false;
    for (std::size_t place = 0; place < close.size(); ++place) {
      const std::size_t c = close[place].second;
      const std::size_t survivors =
          std::max<std::size_t>(1, (is_dear(h) ? 2U : 16U) >> form(h, c).launches);
      if (place >= survivors || form(h, c).launches >= most_launches) continue;
      ask(h, c, most_launches);
      is_contested = true;
    }
    if (is_contested) ask(h, best, most_launches);
  }

  bool changes_at(std::size_t h, Layer layer) const {
    return choice_at(course_, proposals_, layer, h - 1) != choice_at(course_, proposals_, layer, h);
  }

  // To a power of two or one and a half times one, as applications' sizes tend to be.
  Count round_size(double bytes) const {
    const auto below = static_cast<Count>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
    const double excess = bytes / static_cast<double>(below);
    const Count round = excess < 1.22 ? below : excess < 1.73 ? below + below / 2 : 2 * below;
    return round / course_.unit_bytes * course_.unit_bytes;
  }

  const SearchSpace& course_;
  Scores standings_;
  std::vector<Proposal> proposals_;
  std::set<MeasureRequest> errands_;
};

}  // namespace

std::vector<MeasureRequest> search_errands(const SearchSpace& course, double margin) {
  return Search(course, margin).errands();
}

std::vector<Count> sizes_to_add(const SearchSpace& course, double margin) {
  return Search(course, margin).sizes();
}

}  // namespace collscope
