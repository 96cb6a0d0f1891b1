// The sets of buffers through which back-to-back calls take turns: those of one group must not
// overlap, and nccl-tests moves on with each call so that the GPU's cache does not serve it.
//
// Set 0 is the one that is checked. The others lie in the scratch memory, and what they hold does
// not matter, since a GPU takes the same time for any data.
#pragma once

#include <algorithm>

#include "gpu/nccl/context.hpp"
#include "model/method.hpp"

namespace collscope::gpu {

class Rotation {
 public:
  /// `rotation_bytes` is as in GpuRequest.
  Rotation(const Call& call, const Layout& layout, int group_calls, Count rotation_bytes)
      : pitch_bytes_(rounded_up(
            std::max(layout.input_extent, layout.output_extent) * size_bytes(call.datatype), 16)),
        sets_(std::clamp<Count>(rotation_bytes / std::max<Count>(call.bytes(), 1), group_calls,
                                Count{calls_in_batch} * group_calls)) {}

  /// `working_bytes` is what a call needs at the start of the scratch memory.
  Count scratch_bytes(Count working_bytes) const {
    return sets_ == 1 ? working_bytes : start_bytes(working_bytes) + 2 * (sets_ - 1) * pitch_bytes_;
  }

  /// The buffers of a call after which `calls_left` more follow, so the last one takes set 0.
  Buffers set_for(const Buffers& checked, Count working_bytes, Count calls_left) const {
    const Count set = calls_left % sets_;
    if (set == 0) return checked;
    std::byte* input = checked.scratch + start_bytes(working_bytes) + (set - 1) * pitch_bytes_;
    return {input, input + (sets_ - 1) * pitch_bytes_, checked.scratch};
  }

 private:
  static Count start_bytes(Count working_bytes) { return rounded_up(working_bytes, 4096); }

  Count pitch_bytes_;
  Count sets_;
};

}  // namespace collscope::gpu
