// Nonblocking and persistent calls on one node, in which each rank posts its whole input.
#pragma once

#include <span>

#include "cpu/reduce_kernels.hpp"
#include "model/shm_names.hpp"
#include "shm/mailbox.hpp"

namespace collscope::shm {

/// Why a nonblocking or persistent call cannot be served on any machine.
Refusal refuse_posting(const Call& call, const ShmChoice& choice);

/// Works out one rank's output from the inputs of all. Reductions are in rank order.
class PostedResult {
 public:
  PostedResult(const Call& call, int rank);

  Count input_bytes(int rank) const {
    return has_one_input_ && rank != root_ ? 0 : has_block_inputs_ ? block_bytes_ : bytes_;
  }
  /// It is 0 on a rank that only keeps what it has.
  Count output_bytes() const { return output_bytes_; }
  void write(std::byte* output, std::span<const std::byte* const> inputs) const;

 private:
  int root_;
  Count bytes_;
  Count block_bytes_;
  bool has_one_input_;
  bool has_block_inputs_;
  // The output is made of this part of the inputs of the ranks in [first_, end_).
  int first_ = 0;
  int end_;
  Count offset_ = 0;
  Count length_;
  Count output_bytes_;
  Count element_bytes_;
  cpu::ReduceKernel kernel_ = nullptr;
};

/// For a caller that has one call under way at a time. The mailbox must outlive the result.
std::unique_ptr<Prepared> prepare_posted(Mailbox& mailbox, const Call& call,
                                         std::function<void()> idle);

}  // namespace collscope::shm
