#include "mpi/bootstrap/rank_set.hpp"

#include "mpi/bootstrap/mpi_team.hpp"
#include "mpi/executors/executor.hpp"
#include "mpi/executors/native_call.hpp"
#include "mpi/executors/shared_memory.hpp"
#include "schedule/registry.hpp"
#include "shm/node_call.hpp"

namespace collscope {
namespace {

class MpiRankSet final : public RankSet {
 public:
  MpiRankSet(const Communicator& parent, const std::vector<int>& members, const Placement& world)
      : team_(parent, members),
        channel_(std::make_shared<Channel>(std::make_unique<Communicator>(parent, members))),
        placement_(world.among(members)) {}

  Team& team() override { return team_; }
  const Placement& placement() const override { return placement_; }

  std::unique_ptr<Prepared> prepare(const Call& call, const std::string& algorithm) override {
    if (algorithm == default_algorithm) {
      NativeCollective native(channel_);
      if (const Refusal reason = native.refuses(call)) throw Unsupported(*reason);
      return native.prepare(call);
    }
    const Communicator& comm = channel_->communicator();
    if (has_schedules(algorithm)) return prepare_named_schedule(call, algorithm, placement_, comm);
    const ShmChoice choice = shm_choice_of(algorithm);
    if (const Refusal reason = refuse_on_node(call, choice.form)) throw Unsupported(*reason);
    return neighbourhood_.prepare(call, choice, comm, placement_);
  }

 private:
  MpiTeam team_;
  std::shared_ptr<Channel> channel_;
  Placement placement_;
  Neighbourhood neighbourhood_;
};

}  // namespace

std::unique_ptr<RankSet> make_rank_set(const Communicator& parent, const std::vector<int>& members,
                                       const Placement& world) {
  return std::make_unique<MpiRankSet>(parent, members, world);
}

}  // namespace collscope
