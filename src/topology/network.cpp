#include "topology/network.hpp"

#include <algorithm>
#include <sstream>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::topology {
namespace {

// Two groups may each have a switch 0, so a domain is identified by its whole path. A host with a
// shorter path than the others belongs to its last switch at the remaining levels.
std::vector<Network::Level> levels_of(const std::vector<Path>& paths) {
  std::size_t depth = 0;
  for (const Path& path : paths) depth = std::max(depth, path.size());
  std::vector<Network::Level> levels;
  for (; depth > 0; --depth) {
    Network::Level& level = levels.emplace_back();
    std::map<Path, int> known;
    for (Path path : paths) {
      path.resize(std::min(depth, path.size()));
      const auto [entry, is_new] = known.try_emplace(path, known.size());
      if (is_new) level.domains.push_back(path.back());
      level.domain_of_node.push_back(entry->second);
    }
  }
  return levels;
}

}  // namespace

std::string Network::describe_position(int position) const {
  std::vector<int> coordinates;
  for (const int side : torus_sides) {
    coordinates.push_back(position % side);
    position /= side;
  }
  return fmt::format("({})", fmt::join(coordinates, ","));
}

Network place_ranks(Placement placement, std::vector<std::string> hosts, const Topology& topology) {
  if (hosts.empty() && !topology.paths.empty()) {
    throw InputError(fmt::format(
        "{} describes the machine; name the job's hosts in it with --hosts", topology.source));
  }
  Network network{std::move(placement), std::move(hosts)};
  network.torus_sides = topology.sides_around(network.hosts);
  std::vector<Path> paths;
  for (int node = 0; node < network.placement.nodes(); ++node) {
    const std::string host = network.hosts.empty() ? std::to_string(node) : network.hosts[node];
    Path& path =
        paths.emplace_back(topology.is_empty() ? Path{host} : topology.path_of(host, node));
    if (network.torus_sides.empty()) continue;
    int& position = network.positions.emplace_back();
    for (std::size_t d = path.size(); d-- > 0;) {
      position =
          position * network.torus_sides[d] + static_cast<int>(support::parse_integer(path[d]));
    }
    path = {network.describe_position(position)};
  }
  network.levels = levels_of(paths);
  return network;
}

Network network_of_groups(std::string_view text, int ranks_per_node) {
  std::string spaced = support::to_lower(text);
  std::ranges::replace(spaced, ',', ' ');
  std::istringstream words(spaced);
  std::vector<int> node_of_rank;
  std::vector<Path> paths;
  for (std::string word; words >> word;) {
    const auto times = word.rfind('x');
    const std::string count = word.substr(times + 1);
    if (times == word.npos || times == 0 || count.empty() || count.size() > 9 ||
        count.find_first_not_of("0123456789") != count.npos || std::stoi(count) == 0) {
      throw InputError(fmt::format(
          R"("{}" is not a group and its number of ranks; "8x2 9x7" puts two ranks in group 8, and seven in group 9)",
          word));
    }
    const int ranks = std::stoi(count);
    if (std::ssize(node_of_rank) + ranks > support::max_ranks) {
      throw InputError("the groups have more than 2^20 ranks, the limit");
    }
    for (int rank = 0; rank < ranks; ++rank) {
      if (rank % ranks_per_node == 0) paths.push_back({word.substr(0, times)});
      node_of_rank.push_back(static_cast<int>(paths.size()) - 1);
    }
  }
  if (paths.empty()) throw InputError(R"(no group is given; write them as "8x2 9x7")");
  return {Placement(node_of_rank), {}, levels_of(paths)};
}

}  // namespace collscope::topology
