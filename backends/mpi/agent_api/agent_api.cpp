// collscope/agent.h, for programs other than the runner.
#include <cstdio>

#include <mpi.h>

#pragma GCC visibility push(default)
#include <collscope/agent.h>
#pragma GCC visibility pop

#include "model/helper_ranks.hpp"
#include "mpi/onesided/agents.hpp"
#include "support/drain.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the C name
struct collscope_agent {
  std::unique_ptr<collscope::mpi::Agents> agents;

  collscope::offload::Host& host() const { return *agents->host(); }
};

using namespace collscope;
using namespace collscope::mpi;

int collscope_agent_open(MPI_Comm comm, int agents_per_node, uint64_t memory_bytes,
                         collscope_agent** agent, MPI_Comm* hosts) {
  *agent = nullptr;
  *hosts = MPI_COMM_NULL;
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &copy);
  const Communicator everyone(copy);
  std::unique_ptr<Agents> agents;
  try {
    if (agents_per_node < 1) throw Unsupported("a node needs at least one agent");
    const Placement placement = MpiTeam(copy).detect_placement(copy);
    const Division division{
        everyone, placement,
        HelperRanks{HelperRanks::Role::agents, agents_per_node}.computing_ranks(placement)};
    agents = std::make_unique<Agents>(division, memory_bytes);
    MPI_Comm_split(comm, division.computes() ? 0 : MPI_UNDEFINED, 0, hosts);
  } catch (const std::exception& error) {
    if (everyone.rank() == 0) std::fprintf(stderr, "collscope: %s\n", error.what());
    return COLLSCOPE_AGENT_UNAVAILABLE;
  }
  try {
    if (agents->host() == nullptr) agents->serve();
    if (agents->host() != nullptr) *agent = new collscope_agent{std::move(agents)};
  } catch (const std::exception& error) {
    std::fprintf(stderr, "collscope: an agent failed: %s\n", error.what());
    support::drain(stderr);
    MPI_Abort(comm, 1);
  }
  return COLLSCOPE_AGENT_OK;
}

int collscope_agent_close(collscope_agent* agent) {
  const std::unique_ptr<collscope_agent> owned(agent);
  try {
    agent->agents->release();
  } catch (const std::exception&) {
    return COLLSCOPE_AGENT_DEAD;
  }
  return agent->host().test(agent->host().mailbox.posted());
}

void* collscope_agent_memory(collscope_agent* agent) {
  return agent->host().mailbox.memory();
}

int collscope_agent_put(collscope_agent* agent, uint64_t from, int rank, uint64_t to,
                        uint64_t bytes) {
  return agent->host().post(COLLSCOPE_OP_PUT, rank, to, from, bytes);
}

int collscope_agent_get(collscope_agent* agent, uint64_t to, int rank, uint64_t from,
                        uint64_t bytes) {
  return agent->host().post(COLLSCOPE_OP_GET, rank, to, from, bytes);
}

int collscope_agent_flush(collscope_agent* agent, uint64_t* ticket) {
  return agent->host().post(offload::flush_command, 0, 0, 0, 0, ticket);
}

int collscope_agent_chain(collscope_agent* agent, uint64_t first, uint64_t count,
                          uint64_t* ticket) {
  return agent->host().post(offload::chain_command, 0, 0, first, count, ticket);
}

int collscope_agent_test(collscope_agent* agent, uint64_t ticket) {
  return agent->host().test(ticket);
}

int collscope_agent_wait(collscope_agent* agent, uint64_t ticket) {
  return agent->host().wait(ticket);
}
