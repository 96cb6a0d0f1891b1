#include "measure/start_sync.hpp"

#include <algorithm>
#include <array>

namespace collscope::measure {

StartSync::StartSync(Team& team, const Method& method, GlobalClock* clock,
                     std::function<void()> evict)
    : team_(team),
      clock_(method.sync == Sync::window ? clock : nullptr),
      evict_(std::move(evict)),
      delay_ns_(method.skew.delay_of(team.rank(), team.size())),
      averages_ranks_(method.sync == Sync::nccl_tests) {}

// Each start is agreed anew, a little after the last rank is ready. With windows of a fixed length,
// one slow call would make all the following ones late.
std::int64_t StartSync::await_agreed_start() {
  constexpr std::int64_t least_lead_ns = 3'000;
  constexpr std::int64_t lead_factor = 3;
  std::array latest{clock_->to_global(team_.now_ns()), agreement_ns_};
  team_.max(latest);
  const auto [ready_ns, slowest_ns] = latest;
  agreement_ns_ = std::max<std::int64_t>(clock_->to_global(team_.now_ns()) - ready_ns, 0);
  // One disturbed agreement at most doubles the lead, which then shrinks slowly.
  usual_agreement_ns_ =
      std::clamp(slowest_ns, usual_agreement_ns_ * 7 / 8, 2 * usual_agreement_ns_ + least_lead_ns);
  const std::int64_t start_ns =
      clock_->to_local(ready_ns + least_lead_ns + lead_factor * usual_agreement_ns_ + delay_ns_);
  team_.wait_until(start_ns);
  return start_ns;
}

}  // namespace collscope::measure
