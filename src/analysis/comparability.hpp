// Whether the times of two runs mean the same.
#pragma once

#include "analysis/changes.hpp"

namespace collscope {

/// Sentences on how the two runs were measured differently.
std::vector<std::string> method_differences(const Summary& before, const Summary& after);

/// Sentences on what could hide a slowdown, however many launches the cases have.
std::vector<std::string> blind_spots(const ComparedRun& before, const ComparedRun& after,
                                     const std::vector<CaseChange>& changes);

}  // namespace collscope
