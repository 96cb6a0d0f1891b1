#include "shm/waiter.hpp"

#include <sched.h>

#include <algorithm>

#include "measure/clock.hpp"

namespace collscope::shm {

// A yield that takes long has let somebody else run. Then the core is shared, and spinning only
// delays the rank that is waited for.
void Waiter::yield() {
  constexpr std::int64_t switched_ns = 1500;
  if (idle_ && ++yields_ % 8 == 0) idle_();
  const std::int64_t before_ns = measure::now_ns();
  sched_yield();
  spins_ = measure::now_ns() - before_ns > switched_ns ? std::max(spins_ / 4, 2)
                                                       : std::min(spins_ * 2, most_spins);
}

}  // namespace collscope::shm
