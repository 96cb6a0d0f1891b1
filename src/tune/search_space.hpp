// The candidates, sizes and times that the search works on. They do not depend on launches, so
// tests can fill them from recorded tables.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/rules/decision_table.hpp"

namespace collscope::tune {

struct TuningCandidate {
  std::string name;
  rules::Layer layer = rules::Layer::library;
  /// For a variant that the tuner added, the position of the same algorithm without its parameters;
  /// otherwise 0.
  std::size_t parent = 0;
};

/// The measurements of one candidate at one size.
struct CandidateTimes {
  /// It runs here as named, and has been neither wrong nor crashed anywhere.
  bool is_usable = false;
  /// The median of each launch, by round: of the search, and of the confirmation.
  std::map<int, double> times_ns{};
  std::map<int, double> fresh_ns{};
  std::vector<int> case_ids{};
};

struct SizePoint {
  Count bytes = 0;
  /// The size was added by bisection, so only the winners on either side are timed at it.
  bool is_added = false;
  /// By candidate.
  std::vector<CandidateTimes> by_candidate{};
  /// For a workload, its share of the time of all calls.
  std::optional<double> time_share{};
  /// A workload makes no call for a long way below this size, so no rule reaches across.
  bool follows_gap = false;
};

struct SearchSpace {
  rules::Series series;
  /// The first is the default.
  std::vector<TuningCandidate> candidates{};
  /// In ascending order.
  std::vector<SizePoint> points{};
  /// Sizes are multiples of it.
  Count unit_bytes = 1;
  /// The times are simulated, so a second launch would only repeat the first.
  bool is_exact = false;

  /// Below a few elements, size makes no difference.
  bool is_least_size(Count bytes) const { return bytes <= std::max<Count>(64, 2 * unit_bytes); }
  /// The ranks of such a call do not know its size alike, so one choice must serve all sizes.
  bool has_one_choice(rules::Layer layer) const {
    return layer == rules::Layer::preload && has_private_counts(series.collective);
  }
};

/// The search's estimate of one candidate's time at one size.
struct Score {
  double log_ns = 0;
  /// It is 0 if the candidate is unmeasured or unusable.
  int launches = 0;
};

struct Scores {
  explicit Scores(const SearchSpace& space);

  /// By size point, and then by candidate.
  std::vector<std::vector<Score>> by_point;
  /// For each size point, the standard deviation of one launch's `log_ns`.
  std::vector<double> noise;
};

/// Asks for one candidate to be timed at one size point.
struct MeasureRequest {
  std::size_t point = 0;
  std::size_t candidate = 0;

  auto operator<=>(const MeasureRequest&) const = default;
};

/// Whether any confirming launch has been made.
bool has_fresh_times(const std::vector<SearchSpace>& spaces);

/// The ids of the cases that have to run. There is one list of requests for each space.
std::set<int> case_ids_of(const std::vector<SearchSpace>& spaces,
                          const std::vector<std::vector<MeasureRequest>>& requests);

}  // namespace collscope::tune
