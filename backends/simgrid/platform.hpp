// The simulated machine: a SimGrid XML file, in which `${hosts}` and `${shape}` size a cluster to
// the request.
#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"

namespace collscope::simulation {

class Platform {
 public:
  /// A shipped name, or a path. Throws InputError.
  Platform(const std::string& name, int least_hosts);

  const fs::path& file() const { return file_; }
  /// With its placeholders filled in.
  const std::string& xml() const { return xml_; }
  /// Of a torus, with the first changing fastest; otherwise empty.
  std::vector<int> torus_sides() const;
  /// `top.group2.router5`; empty unless the platform is one Dragonfly or fat-tree cluster.
  std::string switches_above(int host) const;

 private:
  fs::path file_;
  std::string xml_;
  std::string topology_;
  /// The cluster's `topo_parameters`, split at semicolons and then at commas.
  std::vector<std::vector<int>> shape_;
};

}  // namespace collscope::simulation
