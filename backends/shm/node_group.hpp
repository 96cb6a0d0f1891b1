// `shm/*` on a group of ranks, whose transport carries what goes between the nodes.
#pragma once

#include "executor/peers.hpp"
#include "model/shm_names.hpp"
#include "shm/mailbox.hpp"
#include "shm/node.hpp"
#include "shm/region.hpp"

namespace collscope::shm {

/// The shared memory of this rank's node within a group. All `shm/*` of the group use it.
class NodeGroup {
 public:
  /// Collective the first time. Throws Unsupported on every rank of the group.
  Node& node(const executor::Peers& group, const Placement& placement);
  /// Sets the node up if need be. The group must outlive the result. `problem` gives the counts.
  std::unique_ptr<Prepared> prepare(const Call& call, const Problem& problem,
                                    const ShmChoice& choice, const executor::Peers& group,
                                    const Placement& placement);

 private:
  std::unique_ptr<ShmRegion> region_;
  std::unique_ptr<Node> node_;
  std::unique_ptr<Mailbox> mailbox_;
  // This comes from any node, since all nodes must serve a case or none.
  Refusal single_copy_refusal_;
};

}  // namespace collscope::shm
