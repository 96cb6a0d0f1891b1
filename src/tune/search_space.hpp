// The race as the search sees it. It knows no launches, so recorded tables can stand in for them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/rules/decision_table.hpp"

namespace collscope {

struct TuningCandidate {
  std::string name;
  Layer layer = Layer::library;
  /// For a variant that the search thought of: the contender without its parameters; otherwise 0.
  std::size_t parent = 0;
};

/// One contender at one size.
struct CandidateTimes {
  /// It runs here as named, and has been neither wrong nor crashed anywhere.
  bool is_fit = false;
  /// Medians by round: those that choose, and those that confirm.
  std::map<int, double> times_ns{};
  std::map<int, double> fresh_ns{};
  std::vector<int> case_ids{};
};

/// One size.
struct SizePoint {
  Count bytes = 0;
  /// By bisection. Only the winners on either side are tried there.
  bool is_added = false;
  /// By contender.
  std::vector<CandidateTimes> showings{};
};

struct SearchSpace {
  Series series;
  /// The first is the default.
  std::vector<TuningCandidate> contenders{};
  /// In ascending order.
  std::vector<SizePoint> heats{};
  /// Sizes are multiples of it.
  Count unit_bytes = 1;
  /// Simulated: a second launch would repeat the first.
  bool is_exact = false;
};

/// What the choosing launches say of a showing.
struct Score {
  double log_ns = 0;
  /// 0 where it is unmeasured or unfit.
  int launches = 0;
};

struct Scores {
  explicit Scores(const SearchSpace& course);

  /// By heat, and then by contender.
  std::vector<std::vector<Score>> forms;
  /// By heat: the standard deviation of one launch's `log_ns`.
  std::vector<double> noise;
};

/// A showing to be measured.
struct MeasureRequest {
  std::size_t heat = 0;
  std::size_t contender = 0;

  auto operator<=>(const MeasureRequest&) const = default;
};

}  // namespace collscope
