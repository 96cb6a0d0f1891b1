// The latency and bandwidth of many pairs of ranks at once, in each direction.
#pragma once

#include <memory>

#include "measure/guarded_buffer.hpp"
#include "measure/team.hpp"
#include "model/call_profile.hpp"
#include "model/pairing.hpp"

namespace collscope::measure {

class PairProbe {
 public:
  PairProbe(Team& team, Count message_bytes, int iterations);

  /// Returns what this rank's messages to its partner get, or zeros if it has none. All pairs send
  /// one way, and then all the other. Collective. Throws if a message arrives changed.
  LinkSpeed measure(const Matching& ranks);

 private:
  double ping(int partner);
  void pong(int partner);
  double send_messages(int partner);
  void receive_messages(int partner);
  void allocate();

  Team& team_;
  std::size_t words_;
  int iterations_;
  std::shared_ptr<GuardedBuffer> buffer_;
  std::span<std::int64_t> out_;
  std::span<std::int64_t> in_;
};

}  // namespace collscope::measure
