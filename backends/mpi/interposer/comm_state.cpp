#include "mpi/interposer/comm_state.hpp"

#include <algorithm>

#include "formats/rules/decisions.hpp"

namespace collscope::interposer {

CommState::CommState(Replacer& replacer, MPI_Comm comm) : replacer_(replacer), comm_(comm) {
  int is_inter = 0;
  MPI_Comm_test_inter(comm, &is_inter);
  MPI_Comm_rank(comm, &rank_);
  MPI_Comm_size(comm, &size_);
  drop_rules(is_inter != 0 ? Cause::intercommunicator : Cause::other_ranks);
  const auto is_for_size = [&](const LiveRule& live) { return live.rule.covers_ranks(size_); };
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
    Rules& rules = rules_.at(live.function().index());
    rules.why_none = Cause::other_nodes;
    rules.example = nodes;
    if (!live.rule.covers_nodes(nodes) || !rules::can_span(live.rule, nodes)) continue;
    rules.rules.push_back(&live);
    needs_.shared_memory = needs_.shared_memory || live.uses_shared_memory;
    if (!live.component.empty()) needs_.components.insert(live.component);
    needs_.mailbox = needs_.mailbox || series.mode == Mode::nonblocking;
  }
  // MPI_Reduce_scatter_block falls back on the rules for MPI_Reduce_scatter.
  const Function equal_blocks{Collective::reduce_scatter_block};
  const Rules& general = rules_of({Collective::reduce_scatter});
  if (!has_rules(equal_blocks) &&
      (!general.rules.empty() || general.why_none == Cause::other_nodes))
    rules_.at(equal_blocks.index()) = general;
}

void CommState::drop_rules(Cause cause) {
  rules_.fill({{}, cause, size_});
}

void CommState::acquire_early() {
  const auto* found =
      std::ranges::find_if(rules_, [](const Rules& it) { return !it.rules.empty(); });
  if (found != rules_.end()) acquire(found->rules.front()->function(), false);
}

CommResources* CommState::ask_pool(Function function, bool rounds_off) {
  if (rounds_off || !must_borrow_) {
    auto [resources, may_keep] = replacer_.pool.take(comm_, members_, needs_, rounds_off);
    resources_ = std::move(resources);
    must_borrow_ = !may_keep || is_freed_;
  }
  if (!resources_) replacer_.tally.add_passed(function, Cause::many_communicators);
  return resources_.get();
}

void CommState::release() {
  if (resources_) replacer_.pool.give_back(std::move(resources_));
}

}  // namespace collscope::interposer
