// How these programs were built. CMake writes the definitions at every build.
#pragma once

namespace collscope::build_info {

extern const char* const version;
/// The git commit, with `-dirty` if files differed from it.
extern const char* const revision;
extern const char* const compiler;
extern const char* const flags;
/// Lists with commas: the runners' libraries, the default first; and the optional parts.
extern const char* const mpi_libraries;
extern const char* const parts_with;
extern const char* const parts_without;

}  // namespace collscope::build_info
