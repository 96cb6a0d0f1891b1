// The conformance program: a plain MPI application that makes the calls of
// formats/rules/conformance_calls.hpp, and checks every byte that they may touch.
#pragma once

#include "support/files.hpp"

namespace collscope::conformance {

/// Starts and ends MPI, and returns the exit code. Only rank 0 needs to see the directory.
int run_conformance_program(const fs::path& directory);

}  // namespace collscope::conformance
