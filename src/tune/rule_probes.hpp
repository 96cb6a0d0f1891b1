// The calls that show whether a library follows a rule of its file.
#pragma once

#include "tune/trial_runs.hpp"

namespace collscope::tune {

/// The run's calls that belong to a series.
std::set<Call> measured_calls(const rules::Series& series, const results::Manifest& manifest);

/// Calls just inside and just outside the rule's sizes and rank count. There are none for a
/// predicted rule that the site cannot launch.
std::vector<Call> probes_of(const rules::Rule& rule, const ValidationContext& context);

}  // namespace collscope::tune
