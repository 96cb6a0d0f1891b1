// `shm/*` on an MPI communicator, which sets it up and carries what goes between the nodes.
#pragma once

#include "model/shm_names.hpp"
#include "mpi/channel.hpp"
#include "mpi/peer_group.hpp"
#include "shm/node.hpp"
#include "shm/region.hpp"

namespace collscope {

/// The shared memory of this rank's node within a group. All `shm/*` of the group use it.
class Neighbourhood {
 public:
  /// Collective the first time. Throws Unsupported on every rank of the group.
  Node& node(const PeerGroup& group, const Placement& placement);
  /// Sets the node up if need be. The group's communicator must outlive the result.
  std::unique_ptr<Prepared> prepare(const Call& call, const ShmChoice& choice,
                                    const PeerGroup& group, const Placement& placement);

 private:
  std::unique_ptr<ShmRegion> region_;
  std::unique_ptr<Node> node_;
  // This comes from any node, since all nodes must serve a case or none.
  Refusal single_copy_refusal_;
};

/// `world` must outlive the result.
std::unique_ptr<Implementation> make_shared_memory(const Case& which, const Placement& world,
                                                   std::shared_ptr<Channel> channel,
                                                   std::shared_ptr<Neighbourhood> neighbourhood);

}  // namespace collscope
