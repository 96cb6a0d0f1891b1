// What to measure so that a comparison can judge the cases that it could not.
#pragma once

#include "analysis/changes.hpp"

namespace collscope::analysis {

/// Commands for the runs that `resume` can add to, and the cases to run again for the others. It is
/// empty if launches would not help.
std::string offer_launches(const ComparedRun& before, const ComparedRun& after,
                           const std::vector<CaseChange>& changes);

}  // namespace collscope::analysis
