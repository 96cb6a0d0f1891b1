// `env.sh`, which gives a library its rules without the preload library.
#pragma once

#include "formats/rules/library_files.hpp"

namespace collscope::rules {

/// By file name: `env.sh`, for a POSIX shell to source, and the script that it runs on each node.
/// `directory` is absolute.
std::map<std::string, std::string> write_env_scripts(const DecisionTable& table,
                                                     const LibraryFiles& files,
                                                     const fs::path& directory);

/// A script that fails with a message unless the table's library is loaded, and `env.sh`'s files
/// are whole.
std::string write_library_check(const DecisionTable& table, const LibraryFiles& files,
                                const fs::path& directory);

/// The variables with which Open MPI 4's and Open MPI 5's mpirun start each rank through a program.
inline constexpr std::array agent_variables{"OMPI_MCA_orte_fork_agent",
                                            "PRTE_MCA_odls_base_exec_agent"};
/// Such a program, which fails unless the rank's node sees the files. `files` must hold some.
std::string checking_agent(const LibraryFiles& files, const fs::path& directory);

inline constexpr const char* check_script_file = "check-rules.sh";

}  // namespace collscope::rules
