#include "engine/shadow.hpp"

#include <numeric>

#include "core/random.hpp"
#include "core/shm_names.hpp"
#include "mpi/executor.hpp"
#include "schedule/registry.hpp"
#include "shm/node_call.hpp"

namespace collscope {
namespace {

// Setting up costs a communicator and a segment, which one that is soon freed would not repay.
constexpr Count calls_before_set_up = 32;
constexpr Count bytes_before_set_up = 4 << 20;
// Bounds a rank's shared memory to 18 MiB, and leaves the library its communicators.
constexpr int most_shadows = 32;

}  // namespace

Shadow::Shadow(Replacer& replacer, MPI_Comm comm) : replacer_(replacer), comm_(comm) {
  int is_inter = 0;
  MPI_Comm_test_inter(comm, &is_inter);
  MPI_Comm_rank(comm, &rank_);
  MPI_Comm_size(comm, &size_);
  for (LiveRule& live : replacer.rules) {
    const Series& series = live.rule.series;
    if (is_inter == 0 && series.ranks == size_) {
      rules_.at(static_cast<std::size_t>(series.collective)).push_back(&live);
    }
  }
}

Shadow::~Shadow() {
  if (!means_) return;
  --replacer_.shadows_set_up;
  if (replacer_.has_ended) means_->comm->abandon();
}

bool Shadow::is_worth_setting_up(const Call& call) {
  bytes_ += call.bytes();
  return ++calls_ > calls_before_set_up || bytes_ >= bytes_before_set_up || comm_ == MPI_COMM_WORLD;
}

void Shadow::set_up() {
  const std::vector<int> members = AppWorld::members_of(comm_);
  if (members.empty()) {
    rules_ = {};
    return;
  }
  Placement placement = replacer_.world.placement_of(members);
  bool has_rules = false;
  for (std::vector<LiveRule*>& rules : rules_) {
    std::erase_if(rules, [&](const LiveRule* live) {
      return live->rule.series.nodes != 0 && live->rule.series.nodes != placement.nodes();
    });
    has_rules = has_rules || !rules.empty();
  }
  if (!has_rules) return;

  // MPI_Comm_create_group on the application's communicator would send messages that its wildcard
  // receives can match, and MPI_Comm_dup would call its attributes' callbacks.
  std::unique_ptr<Communicator> own;
  if (replacer_.has_threads) {
    MPI_Comm split = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split(comm_, 0, rank_, &split));
    own = std::make_unique<Communicator>(split);
  } else {
    own = std::make_unique<Communicator>(replacer_.world.team.communicator(), members);
  }
  std::vector<int> all(size_);
  std::iota(all.begin(), all.end(), 0);
  std::int64_t most = ++replacer_.shadows_set_up;
  MpiTeam(*own, all).max({&most, 1});
  if (most > most_shadows && comm_ != MPI_COMM_WORLD) {
    --replacer_.shadows_set_up;
    rules_ = {};
    return;
  }
  means_ = std::make_unique<Means>(Means{std::move(placement), std::move(own)});
}

std::unique_ptr<Prepared> Shadow::prepare(const LiveRule& live, const Call& call) {
  const std::string& name = live.rule.algorithm;
  const bool rounds_off = call.datatype == Datatype::float32 || call.datatype == Datatype::float64;
  if (!live.has_same_bits && rounds_off && !replacer_.any_bits) return nullptr;
  try {
    if (has_schedules(name))
      return prepare_named_schedule(call, name, means_->placement, *means_->comm);
    const ShmChoice choice = shm_choice_of(name);
    if (means_->lacks_memory || refuse_on_node(call, choice.form)) return nullptr;
    means_->lacks_memory = true;
    means_->neighbourhood.node(*means_->comm, means_->placement);
    means_->lacks_memory = false;
    return means_->neighbourhood.prepare(call, choice, *means_->comm, means_->placement);
  } catch (const Unsupported&) {
    return nullptr;
  }
}

Prepared* Shadow::prepared_for(LiveRule& live, const Call& call) {
  if (!means_) [[unlikely]] {
    if (!is_worth_setting_up(call)) return nullptr;
    set_up();
    // Only now is it known which of the rules are for this many nodes.
    LiveRule* settled = means_ ? rule_for(call.collective, call.bytes()) : nullptr;
    return settled != nullptr ? prepared_for(*settled, call) : nullptr;
  }
  const auto kind = static_cast<unsigned>(call.collective) << 8U |
                    static_cast<unsigned>(call.datatype) << 4U | static_cast<unsigned>(call.op);
  Ready& ready =
      means_->ready[mix(call.count << 12U | kind, 2 * call.root + (call.in_place ? 1 : 0)) %
                    means_->ready.size()];
  if (ready.call != call) [[unlikely]] {
    ready = {call, prepare(live, call)};
  }
  return ready.prepared.get();
}

}  // namespace collscope
