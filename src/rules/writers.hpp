// One writer for each library's file; library_files.cpp chooses among them.
#pragma once

#include "rules/library_files.hpp"

namespace collscope {

/// By collective, and then by rank count.
using RuleBook = std::map<Collective, std::map<int, std::vector<Rule>>>;

Refusal refuse_in_open_mpi_file(Collective collective, const std::string& name, bool commutative);
void write_open_mpi_file(const RuleBook& book, const Catalogue& catalogue, LibraryFiles& files);

Refusal refuse_in_mpich_file(const Catalogue& catalogue, Collective collective,
                             const std::string& name);
void write_mpich_file(const RuleBook& book, const Catalogue& catalogue, LibraryFiles& files);

}  // namespace collscope
