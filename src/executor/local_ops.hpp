// The reductions and copies that a schedule does between its messages.
#pragma once

#include <cstring>

#include <collscope/implementation.hpp>

#include "cpu/reduce_kernels.hpp"

namespace collscope::executor {

/// Works on the CPU. A device and a simulation override it.
class LocalOps {
 public:
  LocalOps(Datatype datatype, Op op) : kernel_(cpu::reduce_kernel(datatype, op)) {}
  virtual ~LocalOps() = default;

  virtual void reduce(std::byte* to, const std::byte* left, const std::byte* right, Count count) {
    kernel_(to, left, right, count);
  }
  virtual void copy(std::byte* to, const std::byte* from, Count bytes) {
    std::memmove(to, from, bytes);
  }
  /// Ends a call on a device.
  virtual void finish(const Buffers& /*buffers*/) {}
  /// Returns when the work so far is done.
  virtual void synchronize() {}

 private:
  cpu::ReduceKernel kernel_;
};

}  // namespace collscope::executor
