// A schedule's reductions and copies on a GPU.
#pragma once

#include <utility>

#include "executor/local_ops.hpp"
#include "measure/device.hpp"

namespace collscope::executor {

/// Puts the work on a device's stream. `rank` counts within the call's communicator.
class DeviceOps : public LocalOps {
 public:
  DeviceOps(measure::Device& device, const Call& call, int rank)
      : LocalOps(call.datatype, call.op),
        device_(device),
        call_(call),
        output_(layout_of(call.problem(), rank).output) {}

  void reduce(std::byte* to, const std::byte* left, const std::byte* right, Count count) override {
    device_.reduce(call_.datatype, call_.op, to, left, right, count);
    is_busy_ = true;
  }
  void copy(std::byte* to, const std::byte* from, Count bytes) override {
    device_.copy(to, from, bytes);
    is_busy_ = true;
  }
  void finish(const Buffers& buffers) override {
    if (call_.op != Op::avg) return;
    std::byte* sum = buffers.start_of(output_.buffer) + output_.offset * size_bytes(call_.datatype);
    device_.divide(call_.datatype, sum, output_.count, call_.ranks);
    is_busy_ = true;
  }
  void synchronize() override {
    if (std::exchange(is_busy_, false)) device_.wait();
  }

 private:
  measure::Device& device_;
  Call call_;
  Range output_;
  bool is_busy_ = false;
};

}  // namespace collscope::executor
