// SLURM's topology.yaml: a list of named topologies, each a tree, blocks, rings, tori or flat.
#pragma once

#include "topology/topology.hpp"

namespace collscope::topology {

/// Without a name, it takes the only topology or the cluster's default. Throws InputError.
Topology parse_slurm_yaml(const std::string& text, const std::string& source,
                          const std::string& name);

}  // namespace collscope::topology
