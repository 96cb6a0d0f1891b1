// Hands each file to the reader that knows it.
#include <algorithm>
#include <array>
#include <functional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/archives/walker.hpp"
#include "formats/importers/import.hpp"
#include "formats/importers/pico.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

namespace collscope::importers {
namespace {

// Nothing for a damaged member of an archive. A compressed log is of use as far as it goes.
std::optional<std::string> bytes_of(const archives::ArchiveMember& member) {
  const auto require_small = [&](std::int64_t bytes) {
    if (bytes <= 256 << 20) return;
    throw InputError(member.path.string() +
                     " is beyond the limit of 256 MiB for one file (and 8 GiB in all); import the "
                     "files that you need by themselves");
  };
  require_small(member.declared_bytes);
  std::string bytes;
  bytes.reserve(member.declared_bytes);
  std::array<char, 1 << 16> block;  // NOLINT(*-member-init): filled before it is read
  std::ptrdiff_t got = 0;
  while ((got = member.read(block.data(), block.size())) > 0) {
    bytes.append(block.data(), got);
    require_small(std::ssize(bytes));
  }
  return got == 0 || member.is_bare ? std::optional(std::move(bytes)) : std::nullopt;
}

// Gives `visit` the path and the bytes of a file, or of each file in a folder or an archive.
void for_each_file(const fs::path& path, ImportResult& imported,
                   const std::function<void(const fs::path&, std::string)>& visit) {
  const archives::ArchiveVisitor visitor{
      [&](const archives::ArchiveMember& member) {
        if (std::optional<std::string> bytes = bytes_of(member))
          visit(member.path, std::move(*bytes));
      },
      [&](const fs::path& archive, const std::string& cause) {
        imported.warn(archive, fmt::format("the archive is truncated or damaged ({}); its complete "
                                           "files are kept",
                                           cause));
      }};
  if (!fs::is_directory(path)) return archives::walk_file(path, visitor);
  for (const fs::path& file : archives::files_in(path)) archives::walk_file(file, visitor);
}

bool read_results(const SourceFile& file, PicoCollector& pico, ImportResult& imported) {
  return pico.take(file) || read_nccl_tests_json(file, imported) ||
         read_rccl_tests_records(file, imported) || read_log(file, imported);
}

}  // namespace

ImportResult read_sources(const std::vector<ImportSource>& sources, Pooling pooling) {
  ImportResult imported;
  PicoCollector pico(imported);
  std::set<fs::path> seen;
  for (const ImportSource& source : sources) {
    if (results::RunDirectory(source.path).has_manifest()) {
      throw InputError(fmt::format("{} is a run directory already; `collscope show` reads it",
                                   source.path.string()));
    }
    std::vector<fs::path> unknown;
    bool has_known = false;
    for_each_file(source.path, imported, [&](const fs::path& path, std::string bytes) {
      const SourceFile file{path, support::to_plain_text(std::move(bytes)), source.hints,
                            path == source.path ? "" : path.lexically_proximate(source.path)};
      if (!seen.insert(fs::absolute(path).lexically_normal()).second) {
        imported.warn(source.path, "files that were given twice are read once");
      } else if (!read_results(file, pico, imported)) {
        if (!is_pico_by_product(path) || path == source.path) unknown.push_back(path);
        return;
      }
      has_known = true;
    });
    if (!has_known) {
      throw InputError(fmt::format(
          "{} has no table that is laid out as those of PICO, OMB, IMB, nccl-tests or rccl-tests; "
          "check the path, and keep a table's header and columns when you shorten a log{}",
          source.path.string(),
          imported.warnings.empty() ? "" : " (" + imported.warnings.back() + ")"));
    }
    if (unknown.empty()) continue;
    imported.warn(source.path, fmt::format("left out {} of no known format: {}{}",
                                           support::plural(std::ssize(unknown), "file"),
                                           unknown[0].string(), unknown.size() > 1 ? ", ..." : ""));
  }
  pico.finish();
  drop_copies(imported);
  for (const ImportedLaunch& launch : imported.launches) imported.account.use(launch.rows());
  if (imported.launches.empty()) {
    throw InputError(fmt::format("{} has no times that can be imported{}:\n  {}",
                                 sources.front().path.string(),
                                 imported.report().size() == 1 ? "; give the results too" : "",
                                 fmt::join(imported.report(), "\n  ")));
  }
  separate_setups(imported, pooling);
  return imported;
}

}  // namespace collscope::importers
