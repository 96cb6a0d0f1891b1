// Writes `DIR/tuning/`.
#pragma once

#include "formats/rules/library_files.hpp"

namespace collscope::tune {

/// Writes the files into `directory`, and enters them and their variables in the table.
void add_files(rules::DecisionTable& table, const rules::LibraryFiles& files,
               const fs::path& directory);

/// Writes the library's files, `env.sh` and the table, to which it adds the variables of its
/// settings. The table is written last, so that it never names a missing file.
void publish(rules::DecisionTable& table, const Catalogue& catalogue, const fs::path& directory);

}  // namespace collscope::tune
