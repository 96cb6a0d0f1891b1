// A run's cases and history as courses.
#pragma once

#include "results/history.hpp"
#include "tune/search_space.hpp"

namespace collscope {

/// The rounds of one race. The `count` rounds after `choosing` choose, and likewise those after
/// `confirming`.
struct Rounds {
  int choosing = 0;
  int confirming = 0;
  static constexpr int count = 1000;
};
inline constexpr Rounds algorithm_rounds{0, 1000};
inline constexpr Rounds settings_rounds{2000, 3000};

/// An algorithm of a collective, with any parameters.
using AlgorithmKey = std::pair<Collective, std::string>;

struct TuningData {
  /// Of one library. Its skipped cases take no part.
  const Manifest& manifest;
  const History& history;
  Family family = Family::other;
  int grid_cases = 0;
  /// Those that failed the conformance program.
  std::set<AlgorithmKey> nonconforming{};
  /// The cases that an untimed pass was to observe. One that it did not is unfit, since the library
  /// may have run something else or died in it.
  std::set<int> due_observations{};

  /// In the manifest's order, except that the one nearest the library's defaults comes first.
  std::vector<Settings> combinations() const;

  /// One heat, in which each combination's time is the geometric mean of the default algorithm's
  /// over all calls.
  SearchSpace settings_course(Rounds rounds) const;

  /// Of calls that rules cannot tell apart, it takes the first kind.
  std::vector<SearchSpace> algorithm_courses(const Settings& settings) const;

  /// The cases behind the proposed rules that can be observed, and are neither observed nor due.
  std::set<int> unobserved_winners(const std::vector<SearchSpace>& courses, double margin) const;

  /// What the reader of the table should know about those: algorithms that failed, and the like.
  std::vector<std::string> remarks(const Settings& settings) const;
};

}  // namespace collscope
