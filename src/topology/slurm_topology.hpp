// SLURM's description of a network, from topology.conf or `scontrol show topology`.
//
// A switch can have several parents, as in a fat tree or a Dragonfly+ group. So the domains of a
// level are the sets of hosts that can reach each other without going higher, and the groups are
// those of the highest level that has several.
#pragma once

#include "topology/topology.hpp"

namespace collscope {

class SlurmTopologyReader {
 public:
  /// Both throw InputError.
  void read(const std::string& line);
  Topology finish(const std::string& source);

 private:
  struct Switch {
    std::string name;
    std::vector<std::string> hosts{};
    std::vector<std::string> children{};
    /// Leaves have 0.
    int level = -1;
  };

  void assign_levels(const std::string& source);

  std::vector<Switch> switches_;
  std::map<std::string, std::size_t> position_;
  std::int64_t names_ = 0;
};

}  // namespace collscope
