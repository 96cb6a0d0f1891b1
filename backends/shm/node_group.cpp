#include "shm/node_group.hpp"

#include "executor/transport_team.hpp"
#include "schedule/registry.hpp"
#include "shm/lanes.hpp"
#include "shm/leaders.hpp"
#include "shm/node_call.hpp"
#include "shm/posted_call.hpp"
#include "shm/tuning.hpp"

namespace collscope::shm {
namespace {

// Every rank asks about every problem, and not only about its own, so that all give up together.
ChosenAlgorithm choose_between(std::vector<Problem> problems, const ShmChoice& choice,
                               Count bytes) {
  const Collective collective = problems.front().collective;
  ChosenAlgorithm between = choose_algorithm(
      collective, choice.between.empty() ? usual_between(collective, bytes) : choice.between);
  for (Problem& problem : problems) {
    problem.in_place = base_of(collective) != Collective::alltoall && has_in_place_form(collective);
    if (const Refusal reason = refusal(between.algorithm, problem, between.arguments))
      throw Unsupported("between the nodes: " + *reason);
  }
  return between;
}

}  // namespace

Node& NodeGroup::node(const executor::Peers& group, const Placement& placement) {
  if (node_) return *node_;
  const std::unique_ptr<measure::Team> everyone =
      group.team_among(executor::all_ranks(placement.ranks()));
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

std::unique_ptr<Prepared> NodeGroup::prepare(const Call& call, const Problem& problem,
                                             const ShmChoice& choice, const executor::Peers& group,
                                             const Placement& placement) {
  if (call.mode != Mode::blocking) {
    if (placement.nodes() > 1) throw Unsupported("across nodes, shm/* has only blocking calls");
    if (!mailbox_)
      mailbox_ =
          std::make_unique<Mailbox>(*group.team_among(placement.members(0)), Mailbox::most_bytes);
    return prepare_posted(*mailbox_, call, group.poller());
  }
  Node& own = node(group, placement);
  if (choice.form == ShmForm::single_copy && single_copy_refusal_) {
    throw Unsupported(*single_copy_refusal_);
  }
  const bool has_lanes = choice.form == ShmForm::lanes;
  if (placement.nodes() == 1 && !has_lanes)
    return prepare_on_node(own, problem, call.datatype, call.op, choice);
  const ChosenAlgorithm between =
      has_lanes ? choose_between(problems_of_lanes(problem, placement), choice,
                                 call.bytes() / placement.fewest_members())
                : choose_between({problem_of_leaders(problem, placement)}, choice, call.bytes());
  const PrepareBetween prepare_between = [&](const Problem& part, const std::vector<int>& ranks) {
    Schedule schedule =
        build_schedule(between.algorithm, between.arguments, part,
                       Placement::blocked(part.ranks, 1), placement.node_of(group.rank()));
    for (Step& step : schedule.steps) {
      for (Operation& op : step.operations) {
        if (op.is_transfer()) op.peer = ranks[op.peer];
      }
    }
    return executor::prepare_schedule(schedule, call, group);
  };
  const AcrossNodes whole{own, call, problem, placement, group.rank(), choice, prepare_between};
  return has_lanes ? prepare_with_lanes(whole) : prepare_with_leaders(whole);
}

}  // namespace collscope::shm
