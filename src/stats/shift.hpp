// Whether two independent sets of launches differ, among many such pairs.
#pragma once

#include <span>
#include <vector>

namespace collscope {

/// The fewest values on each side that `test_shift` takes.
inline constexpr int fewest_for_shift = 3;

/// One-sided p-values. Each is small if the data support its claim about the new times.
struct ShiftTest {
  double slower = 1;  ///< they are longer than the old by more than the factor
  double faster = 1;  ///< shorter by more than it
  double within = 1;  ///< neither
};

/// Tests the logarithms of times, each side in ascending order. Order statistics will not do here:
/// six launches against six give no p-value below 1/924, and so no verdict among 50 cases. So it
/// uses Welch's t-test and, since one stray launch blinds that, also Yuen's on means trimmed by a
/// fifth (Biometrika 61, 1974), and doubles the smaller p-value.
ShiftTest test_shift(std::span<const double> old_times, std::span<const double> new_times,
                     double factor);

/// The chance that Student's t exceeds `t`.
double student_tail(double t, double degrees);

/// Holm's adjustment (1979): of the claims whose adjusted p-value is below a level, the chance that
/// any is false is at most that level.
std::vector<double> holm_adjusted(const std::vector<double>& p_values);

}  // namespace collscope
