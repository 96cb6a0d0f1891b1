#include "results/run_directory.hpp"

#include <fcntl.h>

#include <algorithm>
#include <charconv>

#include "results/rank_table.hpp"
#include "support/units.hpp"

namespace collscope::results {
namespace {

[[noreturn]] void refuse_to_overwrite(const fs::path& path) {
  throw InputError(fmt::format(
      "{} already exists, and results are never overwritten; choose another --out", path.string()));
}

// Whether this call made the directory.
bool make_directory(const fs::path& path) {
  std::error_code error;
  const bool made = fs::create_directories(path, error);
  if (error) {
    throw MachineError(
        fmt::format("cannot create {}: {}; choose another --out", path.string(), error.message()));
  }
  return made;
}

}  // namespace

int LaunchDirectory::number() const {
  const std::string name = path_.filename().string();
  int number = 0;
  const char* end = name.data() + name.size();
  return std::from_chars(name.data(), end, number).ptr == end ? number : 0;
}

void LaunchDirectory::write_order(const LaunchOrder& order) const {
  support::replace_file(path_ / "order.json", to_json(order));
  // A network file system would remember a look for an index that is not there yet.
  support::File(index(), O_WRONLY | O_CREAT).flush();
}

LaunchOrder LaunchDirectory::read_order() const {
  return support::read_json_file(path_ / "order.json", parse_order);
}

RankLocations LaunchDirectory::read_rank_locations(int ranks) const {
  return support::read_json_file(metadata(), [=](const std::string& text) {
    const auto json = nlohmann::json::parse(text);
    RankLocations found;
    for (const auto& node : rank_property(json, "node", ranks)) found.nodes.push_back(node);
    for (const auto& host : rank_property(json, "host", ranks)) found.hosts.push_back(host);
    for (const auto& path : rank_property(json, "switch_path", ranks)) {
      found.switch_paths.push_back(path.is_null() ? "" : path);
    }
    if (json.contains("platform")) json["platform"].at("torus").get_to(found.torus_sides);
    std::int64_t nodes = 1;
    for (const int side : found.torus_sides) {
      support::require_within(side, 1, support::max_ranks / nodes);
      nodes *= side;
    }
    return found;
  });
}

void RunDirectory::require_unused() const {
  if (fs::exists(path_) && !(fs::is_directory(path_) && fs::is_empty(path_))) {
    refuse_to_overwrite(path_);
  }
}

void RunDirectory::create(const Manifest& manifest) const {
  claim(manifest_file(), to_json(manifest));
}

void RunDirectory::create_fabric_test(const std::string& text) const {
  claim(fabric(), text);
}

void RunDirectory::claim(const fs::path& file, const std::string& text) const {
  require_unused();
  if (!make_directory(path_ / "launches")) refuse_to_overwrite(path_);
  try {
    support::replace_file(file, text);
  } catch (const MachineError&) {
    // Without a manifest the run cannot be resumed, so it must not block a new one.
    fs::remove(path_ / "launches");
    throw;
  }
}

void RunDirectory::write_manifest(const Manifest& manifest) const {
  support::replace_file(manifest_file(), to_json(manifest));
}

Manifest RunDirectory::read_manifest() const {
  if (is_fabric_test()) {
    throw InputError(
        fmt::format("{} is a test of the fabric, and has no cases; it takes show, plot, history, "
                    "resume and explain",
                    path_.string()));
  }
  if (!has_manifest()) {
    throw InputError(fmt::format(
        "{} is not a run directory: it has no manifest.json; give the --out directory of a run",
        path_.string()));
  }
  return support::read_json_file(manifest_file(), parse_manifest);
}

Manifest RunDirectory::read_measured_manifest(const char* purpose) const {
  Manifest manifest = read_manifest();
  if (manifest.imported_by.empty()) return manifest;
  throw InputError(
      fmt::format("{} was imported from another tool, so there is nothing to {}; `collscope run` "
                  "measures into a new directory",
                  path_.string(), purpose));
}

LaunchDirectory RunDirectory::launch(int number) const {
  return LaunchDirectory(path_ / "launches" / fmt::format("{:04}", number));
}

LaunchDirectory RunDirectory::add_launch() const {
  const std::vector<LaunchDirectory> earlier = launches();
  int number = earlier.empty() ? 1 : earlier.back().number() + 1;
  while (!make_directory(launch(number).path())) ++number;
  return launch(number);
}

std::vector<LaunchDirectory> RunDirectory::launches() const {
  std::vector<LaunchDirectory> found;
  if (!fs::is_directory(path_ / "launches")) return found;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_ / "launches")) {
    LaunchDirectory directory(entry.path());
    if (directory.number() > 0) found.push_back(std::move(directory));
  }
  std::ranges::sort(found, {}, &LaunchDirectory::number);
  return found;
}

}  // namespace collscope::results
