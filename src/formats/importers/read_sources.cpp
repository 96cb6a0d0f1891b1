// Hands each file to the reader that knows it.
#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/importers/import.hpp"
#include "formats/importers/pico.hpp"
#include "formats/importers/sources.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

namespace collscope {
namespace {

constexpr const char* known_formats = "PICO, OMB, IMB, nccl-tests or rccl-tests";

bool read_results(const SourceFile& file, PicoCollector& pico, ImportResult& harvest) {
  return pico.take(file) || read_nccl_tests_json(file, harvest) ||
         read_rccl_tests_records(file, harvest) || read_log(file, harvest);
}

}  // namespace

ImportResult read_sources(const std::vector<ImportSource>& sources, Pooling pooling) {
  ImportResult harvest;
  PicoCollector pico(harvest);
  std::set<fs::path> seen;
  for (const ImportSource& source : sources) {
    if (RunDirectory(source.path).has_manifest()) {
      throw InputError(fmt::format("{} is a run directory already; `collscope show` reads it",
                                   source.path.string()));
    }
    std::vector<fs::path> unknown;
    bool has_known = false;
    for_each_file(source.path, harvest, [&](const fs::path& path, std::string bytes) {
      const SourceFile file{path, to_plain_text(std::move(bytes)), source.hints,
                            path == source.path ? "" : path.lexically_proximate(source.path)};
      if (!seen.insert(fs::absolute(path).lexically_normal()).second) {
        harvest.warn(source.path, "files that were given twice are read once");
      } else if (!read_results(file, pico, harvest)) {
        if (!is_pico_by_product(path) || path == source.path) unknown.push_back(path);
        return;
      }
      has_known = true;
    });
    if (!has_known) {
      throw InputError(fmt::format(
          "{} has no table that is laid out as those of {}; check the path, and keep a table's "
          "header and columns when you shorten a log{}",
          source.path.string(), known_formats,
          harvest.warnings.empty() ? "" : " (" + harvest.warnings.back() + ")"));
    }
    if (unknown.empty()) continue;
    harvest.warn(source.path, fmt::format("left out {} of no known format: {}{}",
                                          plural(std::ssize(unknown), "file"), unknown[0].string(),
                                          unknown.size() > 1 ? ", ..." : ""));
  }
  pico.finish();
  drop_copies(harvest);
  for (const ImportedLaunch& launch : harvest.launches) harvest.account.use(launch.rows());
  if (harvest.launches.empty()) {
    throw InputError(fmt::format("{} has no times that can be imported{}:\n  {}",
                                 sources.front().path.string(),
                                 harvest.report().size() == 1 ? "; give the results too" : "",
                                 fmt::join(harvest.report(), "\n  ")));
  }
  separate_setups(harvest, pooling);
  return harvest;
}

}  // namespace collscope
