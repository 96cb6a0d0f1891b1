// Checks a stored table against the allow-lists, which may be stricter than when it was written.
#pragma once

#include <memory>

#include "formats/rules/library_files.hpp"

namespace collscope::rules {

/// Recovers from a table's files as much of the library's catalogue as is needed to write them
/// again. Throws InputError.
Catalogue recover_catalogue(const DecisionTable& table, const fs::path& directory);

/// Moves unsafe rules to the rejected ones, and drops settings that force an algorithm. Returns a
/// sentence for each. If there is any, the library's files have to be written again.
std::vector<std::string> leave_out_unsafe_rules(DecisionTable& table, const Catalogue& catalogue);

/// Takes the library's files, and the variables that come with them, out of a table.
void remove_library_files(DecisionTable& table);

struct SafeEnvironment {
  std::map<std::string, std::string> variables{};
  /// Sentences for the user, the same on every rank. There are none if the table is safe as it is.
  std::vector<std::string> warnings{};
  /// Variables may name these, so they must outlive the start of MPI.
  std::vector<std::unique_ptr<support::MemoryFile>> files{};
};

/// What `environment_of` gives, less anything unsafe. The tuning's directory is only read: files
/// that have to change go into this process's memory or, if it is given, into `scratch`. It needs
/// no MPI. Throws InputError and MachineError.
SafeEnvironment safe_environment_of(DecisionTable table, const fs::path& directory,
                                    const fs::path& scratch = {});

}  // namespace collscope::rules
