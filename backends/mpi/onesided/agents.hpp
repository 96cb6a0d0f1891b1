// Agents as MPI ranks: they copy within a node, and send to each other between nodes.
#pragma once

#include "mpi/onesided/helpers.hpp"
#include "offload/host.hpp"

namespace collscope::mpi {

class Agents final : public Helpers {
 public:
  /// Collective. Throws Unsupported on all ranks.
  Agents(const Division& division, std::uint64_t memory_bytes);

  void serve() override;
  void release() override;

  /// Null on an agent.
  offload::Host* host() const { return host_.get(); }

 private:
  friend class AgentLoop;

  /// The hosts, or the agents.
  Communicator own_kind_;
  std::unique_ptr<offload::Host> host_;
  /// By host: the agent that serves it.
  std::vector<int> agent_of_;
  /// On an agent, by host: the mailboxes of its node.
  std::map<int, std::unique_ptr<offload::Mailbox>> mailboxes_;
};

}  // namespace collscope::mpi
