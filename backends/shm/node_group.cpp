#include "shm/node_group.hpp"

#include <numeric>

#include "schedule/registry.hpp"
#include "shm/hierarchy.hpp"
#include "shm/node_call.hpp"
#include "shm/tuning.hpp"

namespace collscope::shm {

Node& NodeGroup::node(const executor::Peers& group, const Placement& placement) {
  if (node_) return *node_;
  std::vector<int> all(placement.ranks());
  std::iota(all.begin(), all.end(), 0);
  const std::unique_ptr<measure::Team> everyone = group.team_among(all);
  const std::unique_ptr<measure::Team> node_team =
      group.team_among(placement.members(placement.node_of(group.rank())));
  std::optional<std::string> complaint;
  try {
    region_ = std::make_unique<ShmRegion>(*node_team, Node::outbox_bytes);
  } catch (const Unsupported& reason) {
    complaint = reason.what();
  }
  if (const auto first = everyone->first_complaint(complaint)) {
    region_.reset();
    throw Unsupported(*first);
  }
  node_ = std::make_unique<Node>(*node_team, region_->data(), group.poller());
  single_copy_refusal_ = everyone->first_complaint(node_->cross_memory().refusal());
  return *node_;
}

std::unique_ptr<Prepared> NodeGroup::prepare(const Call& call, const ShmChoice& choice,
                                             const executor::Peers& group,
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
  const auto prepare_between = [&](const Problem& problem, const std::vector<int>& leaders) {
    Schedule schedule =
        build_schedule(between.algorithm, between.arguments, problem,
                       Placement::blocked(problem.ranks, 1), placement.node_of(group.rank()));
    for (Step& step : schedule.steps) {
      for (Operation& op : step.operations) {
        if (op.is_transfer()) op.peer = leaders[op.peer];
      }
    }
    return executor::prepare_schedule(schedule, call, group);
  };
  return prepare_across_nodes(own, call, placement, group.rank(), choice, prepare_between);
}

}  // namespace collscope::shm
