// What a reader must be told beside a summary's times, in the words that the table and the report
// share.
#pragma once

#include "results/summary.hpp"

namespace collscope::results {

/// `survey, on Open MPI 4.1.4: 56 of 56 cases measured and checked`.
std::string headline_of(const Summary& summary);
/// `allreduce, 4 ranks on 1 node, float32 sum`.
std::string heading_of(const Row& row);
/// What sets a row apart from the others of its call, besides the algorithm.
std::string configuration_of(const Row& row, bool with_library);
bool is_forced(const Row& row);
/// Their algorithms, as `a`, `a and b` or `a and 4 more`. There must be at least one.
std::string names_of(const std::vector<const Row*>& rows);

/// Cases that share a collective, an algorithm and a reason take one line.
std::vector<std::string> fallbacks_of(const Summary& summary);
std::vector<std::string> skips_of(const Summary& summary);
std::vector<std::string> failures_of(const Summary& summary);

/// What limits the figures, as sentences.
std::vector<std::string> caveats_of(const Summary& summary);

}  // namespace collscope::results
