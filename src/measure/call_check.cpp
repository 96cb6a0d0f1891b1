#include "measure/call_check.hpp"

#include <fmt/format.h>

#include "core/random.hpp"

namespace collscope {

// Each group has its own data, so that a message that strays between them shows.
CallCheck::CallCheck(Team& team, const Workspace& workspace, const Prepared& prepared,
                     std::uint64_t seed, Kind kind)
    : team_(team),
      workspace_(workspace),
      seat_(workspace.call().split.seat_of(team.rank(), workspace.call().ranks)),
      output_shift_(prepared.output_shift()),
      seed_(seed + seat_.group),
      kind_(kind),
      is_simulated_(team.is_simulated()),
      is_one_sided_(is_one_sided(workspace.call().collective)) {
  if (!seat_.is_idle) arm();
}

// A simulation has no caches to spare, so it takes no stamps and renews all of the input.
Expectation CallCheck::expect() const {
  const bool has_stamps = kind_ == Kind::repeated && !is_simulated_;
  return workspace_.expect(ExactData(workspace_.call(), seed_, has_stamps), output_shift_);
}

// A simulation has all ranks in one process, so their expectations must not exist all at once.
void CallCheck::arm() {
  workspace_.arm(expected_.emplace(expect()));
  if (is_simulated_) expected_.reset();
}

// The target of a one-sided operation is not told when that ends, and so has to wait for a barrier
// before it touches its memory. In `spmm` every rank is a target.
void CallCheck::after_sample(int calls, bool is_last) {
  const bool is_target =
      is_one_sided_ && (seat_.rank != 0 || workspace_.call().collective == Collective::spmm);
  if (is_target) team_.barrier();
  if (!seat_.is_idle) {
    if (!fault_) inspect(calls, is_last);
    // This goes on after a fault too, or the other ranks would report faults of their own.
    change_input();
  }
  if (is_one_sided_ && !is_target) team_.barrier();
}

void CallCheck::after_failure() {
  if (is_one_sided_) team_.barrier();
}

void CallCheck::inspect(int calls, bool is_last) {
  const bool overwrites = kind_ == Kind::overwrite_first && workspace_.keeps_input();
  if (overwrites) workspace_.overwrite_input();
  if (!expected_) expected_.emplace(expect());
  // The later calls of a batch in place work on results, for which there is no closed form.
  const bool has_known_result = calls == 1 || !workspace_.consumes_input();
  const bool is_thorough = is_last || is_simulated_;
  if (has_known_result) {
    fault_ = is_thorough && !overwrites ? workspace_.find_fault(*expected_)
                                        : workspace_.find_wrong_element(*expected_);
  }
  if (!fault_ && is_thorough && (overwrites || !has_known_result)) {
    fault_ = workspace_.find_broken_guard();
  }
  if (is_simulated_) expected_.reset();
  if (fault_ && workspace_.call().split.groups > 1) {
    fault_ = fmt::format("group {}, {}", seat_.group, *fault_);
  }
}

void CallCheck::change_input() {
  if (kind_ != Kind::repeated) return workspace_.overwrite_input();
  if (is_simulated_) {
    seed_ = mix(seed_, 0);
    return arm();
  }
  expected_->turn = (expected_->turn + 1) % PatternView::stamp_count;
  workspace_.renew_input(*expected_);
}

}  // namespace collscope
