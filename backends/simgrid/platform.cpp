#include "simgrid/platform.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/process.hpp"
#include "model/simulation.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

namespace collscope::simulation {
namespace {

struct Sizing {
  int hosts;
  std::string shape{};
};

constexpr int per_leaf = 16;

int parts_for(int total, int part) {
  return (total + part - 1) / part;
}

// SimGrid gives each router one link to another group, so there are no more groups than routers.
Sizing size_dragonfly(int hosts) {
  constexpr int per_router = 4;
  int routers = 2;
  while (per_router * routers * routers < hosts) ++routers;
  const int groups = std::max(parts_for(hosts, per_router * routers), 2);
  return {groups * routers * per_router,
          fmt::format("{},{};1,1;{},1;{}", groups, std::max(routers / 8, 1), routers, per_router)};
}

Sizing size_fat_tree(int hosts) {
  constexpr int uplinks = 4;
  const int leaves = std::max(parts_for(hosts, per_leaf), 2);
  return {leaves * per_leaf, fmt::format("2;{},{};1,{};1,1", per_leaf, leaves, uplinks)};
}

// Sides that divide the hosts exactly, where some are near enough to equal.
Sizing size_torus(int hosts) {
  std::vector<int> sides;
  int product = 1;
  for (int dimensions = hosts <= 256 ? 2 : 3; dimensions > 0; --dimensions) {
    const int even = static_cast<int>(std::ceil(std::pow(hosts, 1.0 / dimensions) - 1e-9));
    int side = even;
    while (side < 2 * even && hosts % side != 0) ++side;
    sides.push_back(std::max(side < 2 * even ? side : even, 2));
    product *= sides.back();
    hosts = parts_for(hosts, sides.back());
  }
  return {product, fmt::format("{}", fmt::join(sides, ","))};
}

// The position and length of an attribute's value in the one cluster. SimGrid parses the file
// itself, but does not tell the shape that it built.
std::optional<std::pair<std::size_t, std::size_t>> find_attribute(const std::string& xml,
                                                                  const std::string& name) {
  const auto cluster = xml.find("<cluster");
  if (cluster == xml.npos || xml.rfind("<cluster") != cluster) return std::nullopt;
  auto at = xml.find(name + "=", cluster);
  while (at != xml.npos && std::isspace(static_cast<unsigned char>(xml[at - 1])) == 0)
    at = xml.find(name + "=", at + 1);
  const auto value = at + name.size() + 2;
  if (at > xml.find('>', cluster) || at == xml.npos || value >= xml.size()) return std::nullopt;
  return std::pair(value, xml.find(xml[value - 1], value) - value);
}

std::string cluster_attribute(const std::string& xml, const std::string& name) {
  const auto place = find_attribute(xml, name);
  return place ? xml.substr(place->first, place->second) : "";
}

void fill_in(std::string& xml, std::string_view placeholder, const std::string& value) {
  for (std::size_t at = 0; (at = xml.find(placeholder, at)) != xml.npos;) {
    xml.replace(at, placeholder.size(), value);
  }
}

}  // namespace

Platform::Platform(const std::string& name, int least_hosts)
    : file_(std::ranges::count(shipped_platforms, name) == 0
                ? fs::path(name)
                : host::shared_path("configs/platforms") / (name + ".xml")),
      xml_(support::read_text_file(file_)),
      topology_(cluster_attribute(xml_, "topology")) {
  const Sizing sizing = topology_ == "DRAGONFLY"  ? size_dragonfly(least_hosts)
                        : topology_ == "FAT_TREE" ? size_fat_tree(least_hosts)
                        : topology_ == "TORUS"    ? size_torus(least_hosts)
                                                  : Sizing{least_hosts};
  if (xml_.find("${hosts}") != xml_.npos) sized_hosts_ = sizing.hosts;
  fill_in(xml_, "${leaves}", std::to_string(sizing.hosts / per_leaf));
  fill_in(xml_, "${hosts}", fmt::format("0-{}", sizing.hosts - 1));
  fill_in(xml_, "${shape}", sizing.shape);
  for (const std::string& field : support::split(cluster_attribute(xml_, "topo_parameters"), ';')) {
    std::vector<int>& numbers = shape_.emplace_back();
    for (const std::string& number : support::split(field, ',')) {
      numbers.push_back(std::max(1, static_cast<int>(std::strtol(number.c_str(), nullptr, 10))));
    }
  }
}

int Platform::hosts_per_group() const {
  if (shape_.size() != 4) return 0;
  return topology_ == "DRAGONFLY" ? shape_[1][0] * shape_[2][0] * shape_[3][0] : shape_[1][0];
}

bool Platform::configures(std::string_view option) const {
  if (!option.starts_with("--cfg=")) return false;
  const std::string_view name = option.substr(6, option.find(':') - 6);
  // A simulation must stay repeatable, and its ranks must share one copy of the runner.
  return (name.starts_with("network/") || name.ends_with("-factor")) &&
         (xml_.find(fmt::format("id=\"{}\"", name)) != xml_.npos ||
          xml_.find(fmt::format("id='{}'", name)) != xml_.npos);
}

void Platform::set_attribute(const std::string& name, const std::string& value,
                             const char* setting) {
  const auto place = find_attribute(xml_, name);
  if (!place) {
    throw InputError(fmt::format("{} is not one <cluster>, so {} cannot change it; edit the file",
                                 file_.string(), setting));
  }
  xml_.replace(place->first, place->second, value);
}

std::vector<int> Platform::torus_sides() const {
  return topology_ == "TORUS" ? shape_.front() : std::vector<int>{};
}

std::string Platform::switches_above(int host) const {
  if (topology_ == "DRAGONFLY" && shape_.size() == 4) {
    const int router = host / shape_[3][0];
    return fmt::format("top.group{}.router{}", router / (shape_[1][0] * shape_[2][0]), router);
  }
  if (topology_ != "FAT_TREE" || shape_.size() != 4) return "";
  std::string path;
  for (std::size_t level = 0; level + 1 < shape_[1].size(); ++level) {
    host /= shape_[1][level];
    path.insert(0, level == 0 ? fmt::format(".leaf{}", host) : fmt::format(".l{}s{}", level, host));
  }
  return "top" + path;
}

}  // namespace collscope::simulation
