#include "model/method.hpp"

#include <algorithm>

namespace collscope {

// One message is too short to time, so a sample of `pingpong` has enough round trips to drown the
// clock and the barrier. That of `stream` is the window of osu_bw, as far as its default sizes go.
int Method::calls_per_sample(const Call& call) const {
  const auto messages_in = [&](Count bytes, Count least, Count most) {
    return static_cast<int>(std::clamp(bytes / std::max<Count>(call.bytes(), 1), least, most));
  };
  if (call.collective == Collective::pingpong)
    return 2 * (isolates_calls() ? 1 : messages_in(4 << 20, 1, 100));
  if (call.collective == Collective::stream) return messages_in(256 << 20, 2, 64);
  return is_batched() ? calls_in_batch : 1;
}

}  // namespace collscope
