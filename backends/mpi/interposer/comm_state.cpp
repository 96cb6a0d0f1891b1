#include "mpi/interposer/comm_state.hpp"

#include <algorithm>

namespace collscope::interposer {

CommState::CommState(Replacer& replacer, MPI_Comm comm) : replacer_(replacer), comm_(comm) {
  int is_inter = 0;
  MPI_Comm_test_inter(comm, &is_inter);
  MPI_Comm_rank(comm, &rank_);
  MPI_Comm_size(comm, &size_);
  drop_rules(is_inter != 0 ? Cause::intercommunicator : Cause::other_ranks);
  const auto is_for_size = [&](const LiveRule& live) { return live.rule.series.ranks == size_; };
  if (is_inter != 0 || std::ranges::none_of(replacer.rules, is_for_size)) return;
  members_ = replacer.world.members_of(comm);
  if (members_.empty()) {
    drop_rules(Cause::other_job);
    return;
  }
  const int nodes = replacer.world.placement_of(members_).nodes();
  for (LiveRule& live : replacer.rules) {
    if (!is_for_size(live)) continue;
    const rules::Series& series = live.rule.series;
    Rules& rules = rules_.at(index_of(series.collective));
    rules.why_none = Cause::other_nodes;
    rules.example = nodes;
    if (series.nodes != 0 && series.nodes != nodes) continue;
    rules.rules.push_back(&live);
    needs_.shared_memory = needs_.shared_memory || live.uses_shared_memory;
    if (!live.component.empty()) needs_.components.insert(live.component);
  }
}

void CommState::drop_rules(Cause cause) {
  rules_.fill({{}, cause, size_});
}

void CommState::acquire_early() {
  const auto* found =
      std::ranges::find_if(all_collectives, [&](Collective it) { return has_rules(it); });
  if (found != all_collectives.end()) acquire(*found, false);
}

CommResources* CommState::ask_pool(Collective collective, bool rounds_off) {
  if (rounds_off || !must_borrow_) {
    auto [resources, may_keep] = replacer_.pool.take(comm_, members_, needs_, rounds_off);
    resources_ = std::move(resources);
    must_borrow_ = !may_keep || is_freed_;
  }
  if (!resources_) replacer_.tally.add_passed(collective, Cause::many_communicators);
  return resources_.get();
}

void CommState::release() {
  if (resources_) replacer_.pool.give_back(std::move(resources_));
}

}  // namespace collscope::interposer
