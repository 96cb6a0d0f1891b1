// Rules in the libraries' own terms.
#pragma once

#include <collscope/implementation.hpp>

#include "rules/decision_table.hpp"

namespace collscope {

struct LibraryFiles {
  /// As in DecisionTable.
  std::map<std::string, std::string> variables{};
  std::map<std::string, std::string> file_variables{};
  /// By file name.
  std::map<std::string, std::string> contents{};
};

/// Why the library's file cannot ask for an algorithm, or should not. `commutative` promises that
/// the applications use no operator that does not commute.
Refusal refuse_in_file(const Catalogue& catalogue, Collective collective, const std::string& name,
                       bool commutative);

/// False where ranks could compute different keys for one call, and then hang; or where the key
/// holds no size.
bool file_tells_sizes_apart(Family family, Collective collective);

/// Stands for an algorithm that Open MPI lacks, so that the calls of its rule fail.
inline constexpr const char* poisoned_algorithm = "mpi/";

/// For the rules of the library layer. They must be sorted, and have one node count for each
/// collective and rank count in host memory.
LibraryFiles write_library_files(const std::vector<Rule>& rules, const Catalogue& catalogue);

/// A script for a POSIX shell to source.
std::string write_env_script(const DecisionTable& table, const fs::path& directory);

}  // namespace collscope
