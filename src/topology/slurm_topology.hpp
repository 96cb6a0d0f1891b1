// SLURM's description of a network, whichever file it comes from.
//
// A switch can have several parents, as in a fat tree or a Dragonfly+ group. So the domains of a
// level are the sets of hosts that can reach each other without going higher, and the groups are
// those of the highest level that has several.
#pragma once

#include <set>

#include "support/account.hpp"
#include "topology/topology.hpp"

namespace collscope::topology {

/// Hosts and children are SLURM's host lists. Every function throws InputError.
class SlurmTopology {
 public:
  /// A block is a leaf switch. `place` is its file and line.
  void add_switch(const std::string& name, const std::string& hosts, const std::string& children,
                  const std::string& place);
  /// A ring is a torus of one dimension.
  void add_ring(const std::string& name, const std::string& hosts);
  void add_torus(const std::string& name, const std::vector<int>& sides);
  /// The hosts fill a box of the torus, with the first coordinate changing fastest.
  void add_region(const std::string& torus, const std::vector<int>& corner,
                  const std::vector<int>& sides, const std::string& hosts);
  /// Whatever the account has recorded as left out becomes the topology's notes.
  Topology finish(const std::string& source, const support::Account& account);

 private:
  struct Switch {
    std::string name;
    std::string place;
    std::vector<std::string> hosts{};
    std::vector<std::string> children{};
    /// Leaves have 0.
    int level = -1;
  };

  std::vector<std::string> expand(const std::string& list);
  void assign_levels();
  /// For each host, the position of the first switch that lists it.
  std::map<std::string, std::size_t> first_leaves();

  Topology topology_;
  std::vector<Switch> switches_;
  std::map<std::string, std::size_t> position_;
  std::set<std::pair<std::string, Path>> taken_;
  std::int64_t names_ = 0;
};

/// A topology.yaml lists named topologies, each a tree, blocks, rings, tori or flat. Without a
/// name, this takes the only one or the cluster's default. Throws InputError.
Topology parse_slurm_yaml(const std::string& text, const std::string& source,
                          const std::string& name);

/// Why the further sizes of a block topology are left out.
inline constexpr std::string_view larger_blocks =
    "larger blocks guide the scheduler and say nothing of links, so the base blocks are the groups";

}  // namespace collscope::topology
