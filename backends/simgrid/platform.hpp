// The simulated machine: a SimGrid XML file, in which `${hosts}`, `${shape}` and `${leaves}` size a
// cluster to the request.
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
  /// The number of hosts that the placeholders were filled in for; nothing if the file has none.
  std::optional<int> sized_hosts() const { return sized_hosts_; }
  /// The hosts in each group of a Dragonfly, or under each switch of a fat tree; otherwise 0.
  int hosts_per_group() const;
  /// Whether the file itself sets one of SimGrid's options, given as `--cfg=NAME:VALUE`.
  bool configures(std::string_view option) const;
  /// Changes an attribute of the one cluster for a setting. Throws InputError.
  void set_attribute(const std::string& name, const std::string& value, const char* setting);
  /// Of a torus, with the first changing fastest; otherwise empty.
  std::vector<int> torus_sides() const;
  /// `top.group2.router5`; empty unless the platform is one Dragonfly or fat-tree cluster.
  std::string switches_above(int host) const;

 private:
  fs::path file_;
  std::string xml_;
  std::string topology_;
  std::optional<int> sized_hosts_;
  /// The cluster's `topo_parameters`, split at semicolons and then at commas.
  std::vector<std::vector<int>> shape_;
};

}  // namespace collscope::simulation
