#include "mpi/interposer/comm_resources.hpp"

#include "model/shm_names.hpp"
#include "mpi/executors/native_call.hpp"
#include "mpi/interposer/spillway.hpp"
#include "schedule/registry.hpp"
#include "shm/node_call.hpp"
#include "support/random.hpp"

namespace collscope::interposer {
namespace {

// Together these bound a rank's shared memory to 27 MiB, or with mailboxes to 52 MiB.
constexpr std::int64_t most_kept = 32;
constexpr std::size_t most_idle = 16;
// The lower tags are those of the ranks' team, of poll_library and of spilled letters.
constexpr int first_tag = spill_tag + 1;
constexpr std::uint64_t most_uneven_calls = 64;

// With any other placement, han can deliver the blocks of a gather or scatter in the wrong order.
bool is_in_equal_blocks(const Placement& placement) {
  for (int rank = 0; rank < placement.ranks(); ++rank) {
    if (placement.node_of(rank) != rank / placement.fewest_members()) return false;
  }
  return true;
}

bool allows_threads() {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  return level == MPI_THREAD_MULTIPLE;
}

LibraryFunctions library_functions(const shim::Hooks& hooks) {
  LibraryFunctions functions;
  for (const Collective it : all_collectives)
    functions[it] = hooks.target(mpi_function_name(it, Mode::blocking).c_str());
  return functions;
}

}  // namespace

CommResources::CommResources(std::int64_t id, std::vector<int> members, mpi::PeerGroup group,
                             Placement placement, bool wants_shared_memory,
                             mpi::CallVote::Allreduce allreduce)
    : id_(id),
      members_(std::move(members)),
      group_(std::move(group)),
      placement_(std::move(placement)),
      node_(open_node(wants_shared_memory)),
      vote_(node_, group_, placement_, allreduce) {}

shm::Node* CommResources::open_node(bool wants_shared_memory) {
  if (placement_.nodes() > 1 && !wants_shared_memory) return nullptr;
  try {
    return &node_group_.node(group_, placement_);
  } catch (const Unsupported&) {
    return nullptr;
  }
}

void CommResources::open_component(const std::string& name, MPI_Comm comm,
                                   const LibraryFunctions& functions) {
  if (name == "han" && !is_in_equal_blocks(placement_)) return;
  functions_ = &functions;
  // Making a communicator from a group sends messages on its parent, which the program's own
  // receives could take. A split does not, and nor does it copy the program's attributes.
  MPI_Comm same_ranks = MPI_COMM_NULL;
  mpi::check_mpi(MPI_Comm_split(comm, 0, group_.rank(), &same_ranks));
  const mpi::Communicator parent(same_ranks);
  components_[name] = std::make_shared<mpi::Channel>(std::make_unique<const mpi::Communicator>(
      Split{}, mpi::preferring_component(name), parent.get()));
}

std::shared_ptr<PostOffice> CommResources::open_post_office(Count slot_bytes) {
  try {
    return std::shared_ptr<PostOffice>(
        new PostOffice{{*group_.team_among(placement_.members(0)), slot_bytes},
                       support::mix(support::mix(id_, 0), ++post_offices_),
                       members_});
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
  if (known.call != call) known = prepare(live, call, call.problem());
  return known;
}

const PreparedCall& CommResources::prepared_for(const LiveRule& live, const Call& call,
                                                const Problem& problem) {
  const auto counts_of = [](const Problem& it) {
    return std::tie(it.block_counts, it.sent_counts, it.received_counts);
  };
  std::uint64_t hash = mpi::fingerprint_of(call);
  for (const auto* counts :
       {&problem.block_counts, &problem.sent_counts, &problem.received_counts}) {
    for (const Count count : *counts) hash = hash * 31 + count;
  }
  auto& [known, prepared] = uneven_[support::below(support::mix(hash, 0), most_uneven_calls)];
  if (prepared.call != call || counts_of(known) != counts_of(problem)) {
    prepared = prepare(live, call, problem);
    known = problem;
  }
  return prepared;
}

PreparedCall CommResources::prepare(const LiveRule& live, const Call& call,
                                    const Problem& problem) {
  return {call, implement(live, call, problem),
          mpi::ballot_of(call, problem, group_.rank(), live.rule.algorithm)};
}

std::unique_ptr<Prepared> CommResources::implement(const LiveRule& live, const Call& call,
                                                   const Problem& problem) {
  try {
    if (!live.component.empty()) {
      if (!components_.contains(live.component) || !problem.block_counts.empty()) return nullptr;
      mpi::NativeCollective native(components_.at(live.component), functions_->at(call.collective));
      return native.refuses(call) ? nullptr : native.prepare(call);
    }
    if (!live.uses_shared_memory) {
      const ChosenAlgorithm chosen = choose_algorithm(call.collective, live.rule.algorithm);
      if (refusal(chosen.algorithm, problem, chosen.arguments)) return nullptr;
      return executor::prepare_schedule(
          build_schedule(chosen.algorithm, chosen.arguments, problem, placement_, group_.rank()),
          call, group_, {executor::pace_of(live.rule.algorithm)});
    }
    const ShmChoice choice = shm_choice_of(live.rule.algorithm);
    if (node_ == nullptr || shm::refuse_on_node(call, choice)) return nullptr;
    return node_group_.prepare(call, problem, choice, group_, placement_);
  } catch (const Unsupported&) {
    return nullptr;
  }
}

ResourcePool::ResourcePool(const AppWorld& world, const shim::Hooks& hooks)
    : world_(world),
      functions_(library_functions(hooks)),
      allows_threads_(allows_threads()),
      allreduce_(reinterpret_cast<decltype(allreduce_)>(hooks.target("Allreduce"))),
      allgather_(reinterpret_cast<decltype(allgather_)>(hooks.target("Allgather"))) {}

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
                                       const ResourceNeeds& needs, bool takes_loan) {
  std::unique_ptr<CommResources> idle = take_idle(members);
  const std::int64_t idle_id = idle ? idle->id() : 0;
  const std::array<std::int64_t, 5> own{idle_id, -idle_id,
                                        ++requests_ * world_.team.size() + world_.team.rank(),
                                        ++out_, allows_threads_ ? 1 : 0};
  std::array<std::int64_t, 5> most{};
  mpi::check_mpi(allreduce_(own.data(), most.data(), own.size(), MPI_INT64_T, MPI_MAX, comm));
  const auto [highest_id, lowest_id_negated, new_id, most_out, any_threads] = most;
  const bool may_keep = most_out <= most_kept;
  if (!may_keep && !takes_loan) {
    give_back(std::move(idle));
    return {};
  }
  if (idle && highest_id == -lowest_id_negated) return {std::move(idle), may_keep};
  drop(std::move(idle));
  auto fresh = std::make_unique<CommResources>(new_id, members, open_group(comm, members),
                                               world_.placement_of(members), needs.shared_memory,
                                               allreduce_);
  // Open MPI 4.1 can deadlock when threads make communicators at once.
  is_taking = true;
  for (const std::string& name : needs.components) {
    if (any_threads == 0) fresh->open_component(name, comm, functions_);
  }
  is_taking = false;
  if (needs.mailbox) fresh->post_office() = fresh->open_post_office(shm::Mailbox::most_bytes);
  return {std::move(fresh), may_keep};
}

// Each rank picks a tag by itself, so threads that set up at once cannot get in each other's way.
mpi::PeerGroup ResourcePool::open_group(MPI_Comm comm, const std::vector<int>& members) {
  mpi::Envelope own{world_.team.rank(), first_tag};
  {
    const std::lock_guard lock(mutex_);
    while (!tags_.insert(own.tag).second) ++own.tag;
  }
  std::vector<mpi::Envelope> all(members.size());
  mpi::check_mpi(allgather_(&own, 2, MPI_INT, all.data(), 2, MPI_INT, comm));
  return {world_.team.communicator().get(), std::move(all), mpi::PeerGroup(comm).rank()};
}

void ResourcePool::drop(std::unique_ptr<CommResources> resources) {
  const std::lock_guard lock(mutex_);
  if (resources) tags_.erase(resources->tag());
}

void ResourcePool::give_back(std::unique_ptr<CommResources> resources) {
  --out_;
  if (resources && !resources->vote().has_retired()) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(resources));
    if (idle_.size() <= most_idle) return;
    resources = std::move(idle_.front());
    idle_.pop_front();
  }
  drop(std::move(resources));
}

}  // namespace collscope::interposer
