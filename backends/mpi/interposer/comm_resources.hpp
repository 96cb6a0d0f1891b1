// What our algorithms need in order to run among the ranks of a communicator.
#pragma once

#include <list>
#include <mutex>
#include <set>
#include <unordered_map>

#include "mpi/bootstrap/channel.hpp"
#include "mpi/bootstrap/peer_group.hpp"
#include "mpi/executors/call_vote.hpp"
#include "mpi/interposer/live_rules.hpp"
#include "mpi/interposer/world.hpp"
#include "shm/node_group.hpp"

namespace collscope::interposer {

/// What the rules for some ranks need, beyond messages.
struct ResourceNeeds {
  bool shared_memory = false;
  std::set<std::string> components{};
  bool mailbox = false;
};

/// The library's own, since the names in the program lead back to us.
using LibraryFunctions = std::map<Collective, void*>;

struct PreparedCall {
  Call call{.ranks = 0};
  /// Null where the rule's algorithm cannot serve the call.
  std::unique_ptr<Prepared> prepared{};
  mpi::Ballot ballot{};
};

/// A mailbox, and what its spilled letters need.
struct PostOffice {
  shm::Mailbox mailbox;
  /// The same on all its ranks, and unlike any other's.
  std::uint64_t id;
  /// Their ranks in MPI_COMM_WORLD.
  std::vector<int> members;
};

/// A tag on our own copy of MPI_COMM_WORLD, shared memory, and the calls prepared on them.
class CommResources {
 public:
  /// Collective. `id` is the same on all the ranks, and no other CommResources has it. Across
  /// nodes, there is shared memory only with `wants_shared_memory`.
  CommResources(std::int64_t id, std::vector<int> members, mpi::PeerGroup group,
                Placement placement, bool wants_shared_memory, mpi::CallVote::Allreduce allreduce);

  /// Collective. Makes a communicator on which one of Open MPI's components comes first.
  void open_component(const std::string& name, MPI_Comm comm, const LibraryFunctions& functions);

  /// Collective, and for one node. Null if there is no room.
  std::shared_ptr<PostOffice> open_post_office(Count slot_bytes);
  /// The one for nonblocking calls. It stays null unless the rules have some.
  std::shared_ptr<PostOffice>& post_office() { return post_office_; }

  int tag() const { return group_.to(group_.rank()).tag; }
  std::int64_t id() const { return id_; }
  const std::vector<int>& members() const { return members_; }
  mpi::CallVote& vote() { return vote_; }

  /// Communicates nothing.
  const PreparedCall& prepared_for(const LiveRule& live, const Call& call) {
    const std::uint64_t fingerprint = mpi::fingerprint_of(call);
    PreparedCall*& recent = recent_[fingerprint % recent_.size()];
    if (recent == nullptr || recent->call != call) [[unlikely]] {
      recent = &find_or_prepare(live, call, fingerprint);
    }
    return *recent;
  }
  /// The same for uneven blocks, whose counts `problem` gives.
  const PreparedCall& prepared_for(const LiveRule& live, const Call& call, const Problem& problem);

 private:
  shm::Node* open_node(bool wants_shared_memory);
  PreparedCall& find_or_prepare(const LiveRule& live, const Call& call, std::uint64_t fingerprint);
  PreparedCall prepare(const LiveRule& live, const Call& call, const Problem& problem);
  std::unique_ptr<Prepared> implement(const LiveRule& live, const Call& call,
                                      const Problem& problem);

  std::int64_t id_;
  std::vector<int> members_;
  mpi::PeerGroup group_;
  Placement placement_;
  shm::NodeGroup node_group_;
  shm::Node* node_;
  mpi::CallVote vote_;
  const LibraryFunctions* functions_ = nullptr;
  std::map<std::string, std::shared_ptr<mpi::Channel>> components_;
  std::unordered_map<std::uint64_t, PreparedCall> prepared_;
  std::array<PreparedCall*, 64> recent_{};
  // Counts may differ in every call, so only a few of these are kept, by their hash.
  std::map<std::uint64_t, std::pair<Problem, PreparedCall>> uneven_;
  std::shared_ptr<PostOffice> post_office_;
  std::uint64_t post_offices_ = 0;
};

/// Hands out CommResources, and keeps those of freed communicators for the next with the same
/// ranks. A program that makes a communicator for each step then pays for the set-up once.
class ResourcePool {
 public:
  struct Grant {
    std::unique_ptr<CommResources> resources;
    /// False where some rank has too many out, and they are lent for one call.
    bool may_keep = false;
  };

  /// Whether this thread is within `take`, which makes communicators of its own.
  static inline thread_local bool is_taking = false;

  /// Before any collective has been replaced, since it keeps the library's own.
  ResourcePool(const AppWorld& world, const shim::Hooks& hooks);

  /// Collective on `comm`. Without `takes_loan`, there are no resources that may not be kept.
  Grant take(MPI_Comm comm, const std::vector<int>& members, const ResourceNeeds& needs,
             bool takes_loan);
  void give_back(std::unique_ptr<CommResources> resources);

 private:
  std::unique_ptr<CommResources> take_idle(const std::vector<int>& members);
  mpi::PeerGroup open_group(MPI_Comm comm, const std::vector<int>& members);
  void drop(std::unique_ptr<CommResources> resources);

  const AppWorld& world_;
  LibraryFunctions functions_;
  bool allows_threads_;
  decltype(MPI_Allreduce)* allreduce_;
  decltype(MPI_Allgather)* allgather_;
  std::atomic<std::int64_t> requests_{};
  std::atomic<std::int64_t> out_{};
  std::mutex mutex_;
  // The oldest comes first.
  std::list<std::unique_ptr<CommResources>> idle_;
  std::set<int> tags_;
};

}  // namespace collscope::interposer
