// Writes `DIR/tuning/`.
#pragma once

#include "formats/rules/library_files.hpp"

namespace collscope {

/// Writes the files into `directory`, and enters them and their variables in the table.
void add_files(DecisionTable& table, const LibraryFiles& files, const fs::path& directory);

/// With the library's files, the variables of its settings, and `env.sh`. The table comes last, so
/// that it never names a file that is not there.
void publish(DecisionTable& table, const Catalogue& catalogue, const fs::path& directory);

}  // namespace collscope
