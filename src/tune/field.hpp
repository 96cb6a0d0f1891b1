// A run's cases and history as courses.
#pragma once

#include "results/history.hpp"
#include "tune/course.hpp"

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

struct Field {
  /// Of one library. Its skipped cases take no part.
  const Manifest& manifest;
  const History& history;
  Family family = Family::other;
  int grid_cases = 0;

  /// In the manifest's order, except that the one nearest the library's defaults comes first.
  std::vector<Settings> combinations() const;

  /// One heat, in which each combination's time is the geometric mean of the default algorithm's
  /// over all calls.
  Course settings_course(Rounds rounds) const;

  /// Of calls that rules cannot tell apart, it takes the first kind.
  std::vector<Course> algorithm_courses(const Settings& settings) const;

  /// What the reader of the table should know about those: algorithms that failed, and the like.
  std::vector<std::string> remarks(const Settings& settings) const;
};

}  // namespace collscope
