// A way to reach other ranks' memory: MPI's windows, OpenSHMEM's heap, or an agent.
#pragma once

#include "measure/memory_space.hpp"
#include "mpi/onesided/helpers.hpp"
#include "offload/chain.hpp"

namespace collscope::mpi {

/// One prepared call's transfers between this rank and one buffer of the others. Counts and offsets
/// are in the call's elements.
class Access {
 public:
  virtual ~Access() = default;
  /// Collective. `exposed` is this rank's own buffer of that kind.
  virtual void bind(std::byte* exposed) = 0;
  virtual void put(const std::byte* from, int rank, Count count) = 0;
  virtual void get(std::byte* to, int rank, Count first, Count count) = 0;
  virtual void accumulate(const std::byte* /*from*/, int /*rank*/, Count /*count*/) {
    throw std::logic_error("no accumulate");
  }
  virtual void make_progress() {}
  /// Of all that was started, at its target too. Every rank calls it equally often.
  virtual void complete() = 0;
};

/// Its memory can be reached from other ranks, and allocating it is collective.
class Fabric : public HostMemory {
 public:
  /// Throws Unsupported.
  virtual std::unique_ptr<Access> access(const Call& call, bool with_fences) = 0;
  /// For `@rma` and `@agent`, and OpenSHMEM's collectives. `schedule` is null for those.
  virtual std::unique_ptr<Prepared> collective(const Call& call, const Schedule* schedule) = 0;
  /// Around each block of calls.
  virtual void enter(bool /*with_fences*/) {}
  virtual void leave(bool /*with_fences*/) noexcept {}
};

class Agents;
/// None of these communicates before its first `access` or `collective`.
std::unique_ptr<Fabric> make_window_fabric(std::shared_ptr<Channel> channel);
std::unique_ptr<Fabric> make_shmem_fabric(std::shared_ptr<Channel> channel);
std::unique_ptr<Fabric> make_agent_fabric(std::shared_ptr<Channel> channel, Agents& agents);

/// For ScheduleChain::link.
void swap_landings(MPI_Comm comm, const offload::Landings& own, offload::Landings& theirs);

/// A put, get or accumulate from rank 0 to the last rank, which computes for `busy_ns`; or `spmm`.
std::unique_ptr<Prepared> prepare_one_sided(const Call& call, int rank,
                                            std::unique_ptr<Access> access, std::int64_t busy_ns);

}  // namespace collscope::mpi
