// Our algorithms take dense buffers that do not overlap. An application's are staged where needed.
#pragma once

#include <atomic>
#include <memory>

#include <collscope/implementation.hpp>

#include "mpi/interposer/operands.hpp"

namespace collscope::interposer {

struct Ends {
  Operand input{};
  Operand output{};
  /// The output starts with data in it.
  bool is_in_place = false;
  /// Which end is staged even if dense, because it lies within the other.
  bool stages_input = false;
  bool stages_output = false;
  /// For a scatter's root in place: the bytes of a block that goes nowhere.
  Count discarded_bytes = 0;
};

/// The buffers of one call. A rank whose datatype has gaps, or whose blocks lie apart, packs its
/// data.
class StagedBuffers {
 public:
  /// `self` must return its errors.
  StagedBuffers(const Ends& ends, Count scratch_bytes, MPI_Comm self)
      : ends_(ends),
        self_(self),
        buffers_{static_cast<const std::byte*>(ends.input.data),
                 static_cast<std::byte*>(const_cast<void*>(ends.output.data))} {
    const Count input_bytes =
        !ends.input.is_contiguous() || ends.stages_input ? ends.input.bytes() : 0;
    const Count output_bytes = !ends.output.is_contiguous() || ends.stages_output
                                   ? ends.output.bytes() + ends.discarded_bytes
                                   : 0;
    if (input_bytes + output_bytes + scratch_bytes > 0)
      stage(input_bytes, output_bytes, scratch_bytes);
  }

  const Buffers& get() const { return buffers_; }
  /// After the call has run.
  void deliver() const {
    if (has_staged_output_) ends_.output.unpack(buffers_.output, self_);
  }

 private:
  struct Memory;
  struct KeepForNextCall {
    void operator()(Memory* memory) const;
  };

  void stage(Count input_bytes, Count output_bytes, Count scratch_bytes);

  // The memory of the last call, if no other thread has it. Thread-local memory would be destroyed
  // before the application's exit handlers make their calls.
  static inline std::atomic<Memory*> spare{};

  const Ends& ends_;
  MPI_Comm self_;
  Buffers buffers_;
  bool has_staged_output_ = false;
  std::unique_ptr<Memory, KeepForNextCall> memory_;
};

}  // namespace collscope::interposer
