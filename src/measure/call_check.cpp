#include "measure/call_check.hpp"

#include <fmt/format.h>

#include "support/random.hpp"

namespace collscope::measure {
namespace {

// Whether the result takes the place of the input on some rank.
bool consumes_input(const Call& call) {
  const bool changes_it =
      reduces(call.collective) || base_of(call.collective) == Collective::alltoall;
  return (call.in_place && changes_it) || call.collective == Collective::accumulate;
}

}  // namespace

// Each group has its own data, so that a message that strays between them shows.
CallCheck::CallCheck(Team& team, const Workspace& workspace, Prepared& prepared, std::uint64_t seed,
                     Kind kind)
    : team_(team),
      workspace_(workspace),
      prepared_(prepared),
      seat_(workspace.call().split.seat_of(team.rank(), workspace.call().ranks)),
      seed_(seed + seat_.group),
      kind_(kind),
      is_simulated_(team.is_simulated()),
      is_one_sided_(is_one_sided(workspace.call().collective)) {
  if (seat_.is_idle) return;
  arm();
  if ((kind == Kind::repeated || kind == Kind::rewritten) && !is_simulated_ &&
      ShortCheck::serves(workspace.call())) {
    short_.emplace(workspace, *expected_, renews_all_input());
  }
}

// Checking a page or less disturbs too little to matter. A call that consumes its input needs all
// of it written again in any case.
bool CallCheck::needs_priming(const Call& call) {
  return call.bytes() > ShortCheck::longest_bytes && call.memory == Memory::host &&
         !consumes_input(call) && call.collective != Collective::spmm;
}

// A simulation has no caches to keep warm, so it uses no stamps and renews all of the input.
Expectation CallCheck::expect() const {
  const bool has_stamps = kind_ != Kind::once && kind_ != Kind::overwrite_first && !is_simulated_;
  return workspace_.expect(ExactData(workspace_.call(), seed_, has_stamps),
                           prepared_.output_shift());
}

// A simulation has all ranks in one process, so their expectations must not exist all at once.
void CallCheck::arm() {
  workspace_.arm(expected_.emplace(expect()));
  if (is_simulated_) expected_.reset();
}

// The target of a one-sided operation is not told when that ends, and so has to wait for a barrier
// before it touches its memory. In `spmm` every rank is a target.
template <class Action>
void CallCheck::touch_buffers(Action action) {
  const bool is_target =
      is_one_sided_ && (seat_.rank != 0 || workspace_.call().collective == Collective::spmm);
  if (is_target) team_.barrier();
  if (!seat_.is_idle) action();
  if (is_one_sided_ && !is_target) team_.barrier();
}

void CallCheck::before_later_sample() {
  if (kind_ != Kind::primed) return;
  team_.barrier();
  prepared_.run(workspace_.buffers());
  touch_buffers([&] {
    if (!fault_) fault_ = workspace_.find_wrong_element(*expected_, PatternPart::stamps);
    ++expected_->turn.leads;
    workspace_.renew_input(*expected_, PatternPart::leads);
  });
}

void CallCheck::after_sample(int calls, bool is_last) {
  touch_buffers([&] {
    const bool has_passed = short_ && !is_last && short_->is_result_right();
    if (!fault_ && !has_passed) inspect(calls, is_last);
    // This goes on after a fault too, or the other ranks would report faults of their own.
    change_input();
  });
}

void CallCheck::after_failure() {
  if (is_one_sided_) team_.barrier();
}

bool CallCheck::loses_input() const {
  return !workspace_.keeps_input() && consumes_input(workspace_.call());
}

void CallCheck::inspect(int calls, bool is_last) {
  const bool overwrites = kind_ == Kind::overwrite_first && workspace_.keeps_input();
  if (overwrites) workspace_.overwrite_input();
  if (!expected_) expected_.emplace(expect());
  // The later calls of a batch in place work on results, for which there is no closed form.
  const bool has_known_result = calls == 1 || !loses_input();
  const bool is_thorough = is_last || is_simulated_;
  if (has_known_result) {
    fault_ = is_thorough && !overwrites ? workspace_.find_fault(*expected_)
                                        : workspace_.find_wrong_element(*expected_);
  }
  if (!fault_ && is_thorough && (overwrites || !has_known_result)) {
    fault_ = workspace_.find_broken_guard();
  }
  if (is_simulated_) expected_.reset();
}

void CallCheck::change_input() {
  if (kind_ == Kind::once || kind_ == Kind::overwrite_first) return workspace_.overwrite_input();
  if (is_simulated_) {
    seed_ = support::mix(seed_, 0);
    return arm();
  }
  ++expected_->turn.stamps;
  if (short_) return short_->next_turn();
  workspace_.renew_input(*expected_, renews_all_input() ? PatternPart::all : PatternPart::stamps);
}

std::optional<std::string> CallCheck::fault() const {
  if (!fault_ || workspace_.call().split.groups == 1) return fault_;
  return fmt::format("group {}, {}", seat_.group, *fault_);
}

}  // namespace collscope::measure
