// The pass that times the parts of a call on every rank.
//
// The parts are averaged over the middle half of the calls, ranked by their slowest rank. Unlike
// medians taken part by part, those add up to a typical call.
#pragma once

#include "measure/sampler.hpp"
#include "model/call_profile.hpp"

namespace collscope::measure {

struct ProfileRequest {
  StartSync& start;
  GlobalClock& clock;
  Prepared& prepared;
  Buffers buffers;
  /// The name given to regions that name no phase.
  std::string_view unnamed_phase;
  /// The number of traced calls, and also of untraced ones.
  std::int64_t calls;
  /// It follows every call, and may be null.
  CallCheck* check = nullptr;
};

struct ProfileResult {
  /// It holds only this rank's part.
  CallProfile profile{};
  /// These two have the same meaning as in Samples.
  std::optional<std::string> error{};
  Status status = Status::ok;
};

/// Collective.
ProfileResult profile_call(const ProfileRequest& request);

}  // namespace collscope::measure
