#include "mpi/executors/shared_memory.hpp"

#include "mpi/bootstrap/mpi_team.hpp"
#include "mpi/executors/executor.hpp"
#include "schedule/registry.hpp"
#include "shm/hierarchy.hpp"
#include "shm/tuning.hpp"

namespace collscope {
namespace {

class SharedMemory final : public OnChannel {
 public:
  SharedMemory(const Case& which, const Placement& world, std::shared_ptr<Channel> channel,
               std::shared_ptr<Neighbourhood> neighbourhood)
      : OnChannel(std::move(channel)),
        choice_(shm_choice_of(which.algorithm)),
        world_(world),
        neighbourhood_(std::move(neighbourhood)) {}

  Refusal refuses(const Call& call) const override { return refuse_on_node(call, choice_.form); }

  std::unique_ptr<Prepared> prepare(const Call& call) override {
    const Communicator& comm = communicator();
    return neighbourhood_->prepare(call, choice_, comm,
                                   placement_of_group(world_, call, world_rank()));
  }

  bool runs_as_named() const override { return true; }

 private:
  ShmChoice choice_;
  const Placement& world_;
  std::shared_ptr<Neighbourhood> neighbourhood_;
};

}  // namespace

Node& Neighbourhood::node(const PeerGroup& group, const Placement& placement) {
  if (node_) return *node_;
  MpiTeam everyone(group);
  MpiTeam node_team(group.among(placement.members(placement.node_of(group.rank()))));
  std::optional<std::string> complaint;
  try {
    region_ = std::make_unique<ShmRegion>(node_team, Node::outbox_bytes);
  } catch (const Unsupported& reason) {
    complaint = reason.what();
  }
  if (const auto first = everyone.first_complaint(complaint)) {
    region_.reset();
    throw Unsupported(*first);
  }
  node_ = std::make_unique<Node>(node_team, region_->data(),
                                 [handle = group.comm()] { poll_library(handle); });
  single_copy_refusal_ = everyone.first_complaint(node_->cross_memory().refusal());
  return *node_;
}

std::unique_ptr<Prepared> Neighbourhood::prepare(const Call& call, const ShmChoice& choice,
                                                 const PeerGroup& group,
                                                 const Placement& placement) {
  Node& own = node(group, placement);
  if (choice.form == ShmForm::single_copy && single_copy_refusal_) {
    throw Unsupported(*single_copy_refusal_);
  }
  if (placement.nodes() == 1) {
    return prepare_on_node(own, call.problem(), call.datatype, call.op, choice);
  }
  const ChosenAlgorithm between = choose_algorithm(
      call.collective, choice.between.empty() ? usual_between(call) : choice.between);
  // Every rank asks, and not only the leaders, so that all give up together.
  Problem shared = problem_between(call.problem(), placement);
  shared.in_place = call.collective != Collective::alltoall && has_in_place_form(call.collective);
  if (const Refusal reason = refusal(between.algorithm, shared, between.arguments)) {
    throw Unsupported("between the nodes: " + *reason);
  }
  return prepare_across_nodes(own, call, placement, group.rank(), choice,
                              [&](const Problem& problem, const std::vector<int>& leaders) {
                                Schedule schedule =
                                    build_schedule(between.algorithm, between.arguments, problem,
                                                   Placement::blocked(problem.ranks, 1),
                                                   placement.node_of(group.rank()));
                                for (Step& step : schedule.steps) {
                                  for (Operation& op : step.operations) {
                                    op.peer = op.is_transfer() ? leaders[op.peer] : op.peer;
                                  }
                                }
                                return prepare_schedule(schedule, call.datatype, call.op, group);
                              });
}

std::unique_ptr<Implementation> make_shared_memory(const Case& which, const Placement& world,
                                                   std::shared_ptr<Channel> channel,
                                                   std::shared_ptr<Neighbourhood> neighbourhood) {
  return std::make_unique<SharedMemory>(which, world, std::move(channel), std::move(neighbourhood));
}

}  // namespace collscope
