// SLURM's topology.conf, and the output of `scontrol show topology`.
#pragma once

#include "topology/slurm_topology.hpp"

namespace collscope::topology {

/// Whether the line names a switch, block, ring or torus.
bool is_slurm_conf_line(const std::string& line);

class SlurmConfReader {
 public:
  /// The line has no comment. Both throw InputError.
  void read(const std::string& line, const std::string& place);
  Topology finish(const std::string& source) { return topology_.finish(source, account_); }

 private:
  using Values = std::map<std::string, std::string>;
  void read_entry(Values values, const std::string& place);
  void read_other(const Values& values, const std::string& line, const std::string& place);

  SlurmTopology topology_;
  support::Account account_{"line"};
  /// The key that named the first entry, such as `switchname`.
  std::string kind_;
};

}  // namespace collscope::topology
