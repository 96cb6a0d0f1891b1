// Student's t distribution. Both functions return NaN unless the degrees of freedom are positive.
#pragma once

namespace collscope::stats {

/// The chance that Student's t exceeds `t`.
double student_tail(double t, double degrees);
/// The value that Student's t exceeds with the chance `tail`.
double student_quantile(double tail, double degrees);

}  // namespace collscope::stats
