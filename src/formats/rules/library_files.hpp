// Translates rules into each library's own files and variables.
#pragma once

#include <collscope/implementation.hpp>

#include "formats/rules/decision_table.hpp"

namespace collscope::rules {

struct LibraryFiles {
  /// These two have the same meaning as in DecisionTable.
  std::map<std::string, std::string> variables{};
  std::map<std::string, std::string> file_variables{};
  /// By file name.
  std::map<std::string, std::string> contents{};
};

inline constexpr const char* open_mpi_file = "openmpi.rules";
inline constexpr const char* open_mpi_json_file = "openmpi.json";
inline constexpr const char* mpich_file = "mpich.json";

/// Why the library's file cannot ask for an algorithm, or must not. A library applies a rule to
/// every call of that size and rank count, so only algorithms on its allow-list pass. `commutative`
/// promises that the applications use no operator that does not commute.
Refusal refuse_in_file(const Catalogue& catalogue, const Series& series, const std::string& name,
                       bool commutative);
/// The same for all the rank counts of a rule.
Refusal refuse_in_file(const Catalogue& catalogue, const Rule& rule, bool commutative);

/// For Intel MPI, gives an objection to the rules of each collective that are not for its largest
/// rank count.
void object_to_further_rank_counts(DecisionTable& table);

/// Whether a variable names one of a library's algorithms for a collective, whatever the call.
bool forces_an_algorithm(const std::string& variable);

/// Stands for an algorithm that Open MPI lacks, so that the calls of its rule fail.
inline constexpr const char* poisoned_algorithm = "mpi/";

/// Translates the rules of the library layer. They must be sorted, and have one node count for each
/// collective and rank count in host memory.
LibraryFiles write_library_files(const std::vector<Rule>& rules, const Catalogue& catalogue);

}  // namespace collscope::rules
