// What is particular to each library's rules; library_files.cpp chooses among them.
//
// A `refuse_` function consults that library's allow-list. A `recover_` function finds, in the
// files of a table, as much of the catalogue as writing them again takes.
#pragma once

#include "formats/rules/library_files.hpp"

namespace collscope::rules {

/// By collective, and then by the fewest ranks. Rules are cut so that those of one entry have the
/// same range of ranks, and no two ranges overlap.
using RulesByCollective = std::map<Collective, std::map<int, std::vector<Rule>>>;

RulesByCollective group_library_rules(std::vector<Rule> rules);
/// Whether an `mpi/` algorithm, with any parameters, is among names that are separated by spaces.
bool is_among(const std::string& algorithm, const char* names);

inline constexpr const char* not_on_the_list =
    "it is not among the algorithms known to be right for every call that a rule would catch";

Refusal refuse_in_open_mpi_file(const Catalogue::Entry& entry, const std::string& name,
                                bool commutative);
void write_open_mpi_file(const RulesByCollective& grouped, const Catalogue& catalogue,
                         LibraryFiles& files);
void recover_open_mpi_catalogue(const RulesByCollective& grouped, const std::string& text,
                                Catalogue& catalogue);

Refusal refuse_in_mpich_file(const Catalogue& catalogue, const Series& series,
                             const std::string& name);
void write_mpich_file(const RulesByCollective& grouped, const Catalogue& catalogue,
                      LibraryFiles& files);
void recover_mpich_catalogue(const RulesByCollective& grouped, const std::string& text,
                             Catalogue& catalogue);

Refusal refuse_in_intel_variables(Collective collective, const std::string& name);
void write_intel_variables(const RulesByCollective& grouped, LibraryFiles& files);

Refusal refuse_in_nccl_files(const std::string& name);
/// Takes the rules for device memory from among `rules`.
void write_nccl_files(const std::vector<Rule>& rules, LibraryFiles& files);

}  // namespace collscope::rules
