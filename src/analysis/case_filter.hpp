// The cases of a run that a command is to look at.
#pragma once

#include <map>

#include "results/summary.hpp"

namespace collscope::analysis {

/// The ids of the rows that the flags allow. They are those of an experiment, by key: collectives,
/// algorithms, sizes, ranks and the like. Throws InputError if none is left.
std::vector<int> choose_cases(const results::Summary& summary,
                              std::map<std::string, std::string> flags);

}  // namespace collscope::analysis
