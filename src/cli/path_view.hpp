// The critical paths of `collscope explain`, for a person or a program.
#pragma once

#include "cli/explanation.hpp"

namespace collscope {

/// The path of one case: by phase and activity, or with `by_step` each stage with its rank.
std::string render_path(const Explanation& explanation, bool by_step);
/// The same rows for all the cases, behind the case's columns.
Table path_table(const std::vector<Explanation>& cases, bool by_step);
/// Says what the path of a case rests on, unless it is a chain of stages that were all timed.
std::string describe_basis(const Explanation& explanation);

}  // namespace collscope
