// Getting a last message to the user before MPI_Abort.
#pragma once

#include <chrono>
#include <cstdio>

namespace collscope::support {

/// Flushes `stream` and, if it is a pipe, waits until its reader has taken everything or `limit`
/// has passed. MPICH's launcher exits as soon as it hears of an abort, and so loses what is still
/// in a rank's pipe. What it has read already travels ahead of the abort.
void drain(std::FILE* stream, std::chrono::milliseconds limit = std::chrono::seconds(2));

}  // namespace collscope::support
