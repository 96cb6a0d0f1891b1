// Hands each file to the reader that knows it.
#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/random.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "importers/import.hpp"
#include "importers/pico.hpp"
#include "importers/sources.hpp"

namespace collscope {
namespace {

constexpr const char* known_formats = "PICO, OMB, IMB or nccl-tests";

// A job's log may hold the output of several tools.
bool read_log(const SourceFile& file, Harvest& harvest) {
  if (read_nccl_tests_json(file, harvest)) return true;
  const std::array found{read_osu(file, harvest), read_imb(file, harvest),
                         read_nccl_tests_text(file, harvest)};
  return std::ranges::count(found, true) > 0;
}

// A copy would pass for a second launch, and narrow the interval.
void drop_copies(Harvest& harvest) {
  std::map<std::uint64_t, fs::path> originals;
  std::erase_if(harvest.launches, [&](const ImportedLaunch& launch) {
    std::uint64_t hash = 0;
    for (const ImportedTime& time : launch.times) {
      std::uint64_t own = std::hash<std::string>{}(
          fmt::format("{} {} {} {} {} {}", describe(time.call), time.algorithm, time.time_ns,
                      launch.library, launch.started, to_string(launch.settings)));
      for (const std::int64_t sample : time.samples_ns) own = mix(own, sample);
      hash += own;
    }
    const auto [original, is_new] = originals.try_emplace(hash, launch.file);
    // One or two rounded figures can be equal by chance.
    const bool is_telling = launch.times.size() > 2 || !launch.times.front().samples_ns.empty();
    if (is_new || !is_telling) return false;
    harvest.warn(launch.file,
                 fmt::format("left out a copy of results in {}", original->second.string()));
    return true;
  });
}

}  // namespace

Harvest read_sources(const std::vector<ImportSource>& sources) {
  Harvest harvest;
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
      const SourceFile file{path, to_plain_text(std::move(bytes)), source.hints};
      if (!seen.insert(fs::absolute(path).lexically_normal()).second) {
        harvest.warn(source.path, "files that were given twice are read once");
      } else if (!pico.take(file) && !read_log(file, harvest)) {
        return unknown.push_back(path);
      }
      has_known = true;
    });
    if (!has_known) {
      throw InputError(fmt::format(
          "{} {} output of {}; check the path{}", source.path.string(),
          unknown.size() == 1 && unknown[0] == source.path ? "is not" : "holds no", known_formats,
          harvest.warnings.empty() ? "" : " (" + harvest.warnings.back() + ")"));
    }
    if (unknown.empty()) continue;
    harvest.warn(source.path, fmt::format("left out {} of no known format: {}{}",
                                          plural(std::ssize(unknown), "file"), unknown[0].string(),
                                          unknown.size() > 1 ? ", ..." : ""));
  }
  pico.finish();
  drop_copies(harvest);
  if (harvest.launches.empty()) {
    throw InputError(fmt::format("{} has no times of a collective to import{}{}",
                                 sources.front().path.string(),
                                 harvest.warnings.empty() ? "; give the results too" : ":\n  ",
                                 fmt::join(harvest.warnings, "\n  ")));
  }
  return harvest;
}

}  // namespace collscope
