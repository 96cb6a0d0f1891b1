// Other tools' results, as a run directory. docs/import.md says what is taken from each.
#pragma once

#include "formats/importers/pooling.hpp"
#include "results/summary.hpp"

namespace collscope::importers {

struct ImportSource {
  fs::path path;
  Hints hints;
};

/// Reads files, folders and archives. Throws InputError for a file of no known format that was
/// named itself, and if nothing is found.
ImportResult read_sources(const std::vector<ImportSource>& sources,
                          Pooling pooling = Pooling::careful);

/// Writes the whole run, with its summary.csv, or nothing. `command` is recorded, for repeating the
/// import.
results::Summary write_imported_run(const ImportResult& imported, const results::RunDirectory& run,
                                    const std::string& name, const std::string& command);

}  // namespace collscope::importers
