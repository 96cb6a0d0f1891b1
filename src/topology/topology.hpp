// A machine's network: which switches lie above each host.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace collscope::topology {

/// The domains that hold a node, from its group inwards. On a torus, its coordinates.
using Path = std::vector<std::string>;

struct Topology {
  /// For messages.
  std::string source{};
  std::map<std::string, Path> paths{};
  /// For a regular network that the nodes fill in their order: the nodes under a switch, the
  /// switches in the next domain, and so on. Used where there are no paths.
  std::vector<int> widths{};
  /// The first changes fastest.
  std::vector<int> torus_sides{};
  /// For a machine of named rings or tori, each host's, and the sides of each.
  std::map<std::string, std::string> torus_of_host{};
  std::map<std::string, std::vector<int>> sides_of_torus{};
  /// What was left out of the file, or chosen in it.
  std::vector<std::string> notes{};

  bool is_empty() const { return paths.empty() && widths.empty() && torus_sides.empty(); }
  /// Throws InputError with the host's name.
  Path path_of(const std::string& host, int node) const;
  /// Of the torus that holds these hosts, and empty if there is none. Throws InputError.
  std::vector<int> sides_around(const std::vector<std::string>& hosts) const;
};

/// `torus:8x8x4`, `fattree:16`, `dragonfly:10x18`.
bool is_topology_shape(std::string_view text);
/// These throw InputError.
Topology parse_topology_shape(std::string_view text);
/// topology.conf, topology.yaml, the output of `scontrol show topology`, values of
/// SLURM_TOPOLOGY_ADDR, or a map with a host list and its path on each line. `name` chooses among
/// the topologies of a topology.yaml.
Topology parse_topology(const std::string& text, const std::string& source,
                        const std::string& name = "");
/// From hosts to their addresses, as in SLURM_TOPOLOGY_ADDR: `top.s0.n1`.
Topology topology_of_addresses(const std::map<std::string, std::string>& addresses,
                               const std::string& source);

}  // namespace collscope::topology
