#include "engine/comm_resources.hpp"

#include "core/shm_names.hpp"
#include "mpi/executor.hpp"
#include "shm/node_call.hpp"

namespace collscope {
namespace {

// Together these bound a rank's shared memory to 27 MiB, and leave the library its communicators.
constexpr std::int64_t most_kept = 32;
constexpr std::size_t most_idle = 16;

// MPI_Comm_create_group would send messages that the application's wildcard receives can match, and
// MPI_Comm_dup would call its attributes' callbacks. A failure must not reach its error handler.
MPI_Comm private_copy_of(MPI_Comm comm) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(comm, &handler);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPI_Comm copy = MPI_COMM_NULL;
  const int code = MPI_Comm_split(comm, 0, 0, &copy);
  MPI_Comm_set_errhandler(comm, handler);
  MPI_Errhandler_free(&handler);
  check_mpi(code);
  return copy;
}

}  // namespace

// MPI_COMM_WORLD is set up before the application has posted any receive. It is not split, since
// that would slow Open MPI's small collectives for the rest of the run.
CommResources::CommResources(MPI_Comm comm, std::int64_t id, std::vector<int> members,
                             Placement placement, bool wants_shared_memory,
                             CallVote::Allreduce allreduce)
    : id_(id),
      members_(std::move(members)),
      placement_(std::move(placement)),
      comm_(comm == MPI_COMM_WORLD ? Communicator() : Communicator(private_copy_of(comm))),
      node_(open_node(wants_shared_memory)),
      vote_(comm_.get(), placement_.nodes() == 1 ? node_ : nullptr, allreduce) {}

Node* CommResources::open_node(bool wants_shared_memory) {
  if (placement_.nodes() > 1 && !wants_shared_memory) return nullptr;
  try {
    return &neighbourhood_.node(comm_, placement_);
  } catch (const Unsupported&) {
    return nullptr;
  }
}

// There is room for a call at every root, in several sizes.
PreparedCall& CommResources::find_or_prepare(const LiveRule& live, const Call& call,
                                             std::uint64_t fingerprint) {
  const std::size_t most_prepared = 1024 + 4 * members_.size();
  if (prepared_.size() >= most_prepared && !prepared_.contains(fingerprint)) {
    // Forgetting an arbitrary call keeps most of a cycle that is a little too long.
    std::size_t bucket = fingerprint % prepared_.bucket_count();
    while (prepared_.bucket_size(bucket) == 0) bucket = (bucket + 1) % prepared_.bucket_count();
    const std::uint64_t forgotten = prepared_.begin(bucket)->first;
    recent_[forgotten % recent_.size()] = nullptr;
    prepared_.erase(forgotten);
  }
  PreparedCall& known = prepared_[fingerprint];
  if (known.call != call) known = {call, prepare(live, call)};
  return known;
}

std::unique_ptr<Prepared> CommResources::prepare(const LiveRule& live, const Call& call) {
  try {
    if (!live.uses_shared_memory)
      return prepare_named_schedule(call, live.rule.algorithm, placement_, comm_);
    const ShmChoice choice = shm_choice_of(live.rule.algorithm);
    if (node_ == nullptr || refuse_on_node(call, choice.form)) return nullptr;
    return neighbourhood_.prepare(call, choice, comm_, placement_);
  } catch (const Unsupported&) {
    return nullptr;
  }
}

std::unique_ptr<CommResources> ResourcePool::take_idle(const std::vector<int>& members) {
  const std::lock_guard lock(mutex_);
  auto chosen = idle_.end();
  for (auto it = idle_.begin(); it != idle_.end(); ++it) {
    if ((*it)->members() == members && (chosen == idle_.end() || (*it)->id() < (*chosen)->id()))
      chosen = it;
  }
  if (chosen == idle_.end()) return nullptr;
  std::unique_ptr<CommResources> taken = std::move(*chosen);
  idle_.erase(chosen);
  return taken;
}

// Ranks forget idle resources at different times, so they first find out whether all have the same.
ResourcePool::Grant ResourcePool::take(MPI_Comm comm, const std::vector<int>& members,
                                       bool wants_shared_memory, bool takes_loan) {
  std::unique_ptr<CommResources> idle = take_idle(members);
  const std::int64_t idle_id = idle ? idle->id() : 0;
  const std::array<std::int64_t, 4> own{
      idle_id, -idle_id, ++requests_ * world_.team.size() + world_.team.rank(), ++out_};
  std::array<std::int64_t, 4> most{};
  check_mpi(allreduce_(own.data(), most.data(), own.size(), MPI_INT64_T, MPI_MAX, comm));
  const auto [highest_id, lowest_id_negated, new_id, most_out] = most;
  const bool may_keep = most_out <= most_kept;
  if (!may_keep && !takes_loan) {
    give_back(std::move(idle));
    return {};
  }
  if (idle && highest_id == -lowest_id_negated) return {std::move(idle), may_keep};
  idle.reset();
  try {
    return {std::make_unique<CommResources>(comm, new_id, members, world_.placement_of(members),
                                            wants_shared_memory, allreduce_),
            may_keep};
  } catch (const std::runtime_error&) {
    --out_;
    return {nullptr, true};
  }
}

// What is dropped is freed after the lock, since that calls MPI.
void ResourcePool::give_back(std::unique_ptr<CommResources> resources) {
  --out_;
  if (!resources || resources->vote().has_retired()) return;
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(resources));
  if (idle_.size() <= most_idle) return;
  resources = std::move(idle_.front());
  idle_.pop_front();
}

}  // namespace collscope
