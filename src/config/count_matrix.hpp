// The traffic matrix of nccl-tests' alltoallv_perf: a square table of bytes, separated by spaces.
#pragma once

#include <string>

#include "support/files.hpp"

namespace collscope::config {

/// Turns `matrix:FILE` or `matrix:FILE:scale=0.5` into the pattern's own text, which holds the
/// rows, so that a run does not depend on the file. Any other pattern is returned as it is. A
/// relative path is tried in `directory` first. Throws InputError.
std::string with_matrix_read(const std::string& pattern, const fs::path& directory);

}  // namespace collscope::config
