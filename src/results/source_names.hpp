// Our names for the algorithms of other tools. An imported run stores the source's names, and gets
// ours whenever it is read.
#pragma once

#include "results/run_directory.hpp"

namespace collscope::results {

/// The statistic of a run imported from nccl-tests. Manifests store it, and `compare` goes by it.
inline constexpr const char* nccl_tests_statistic = "mean of back-to-back calls";

/// Whether the source means the library's own choice by this name.
bool is_sources_default(std::string_view name);

/// Renames the cases of an imported run that are algorithms of ours, and keeps what the source
/// calls them in `source_algorithms`. No two of the source's names become one.
void use_our_names(Manifest& manifest);

}  // namespace collscope::results
