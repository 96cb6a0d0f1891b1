// Copies between the private memories of a node's ranks, by Linux's cross-memory attach.
#pragma once

#include <collscope/implementation.hpp>

#include "measure/team.hpp"

namespace collscope::shm {

class CrossMemory {
 public:
  /// Collective. Tries a copy, since Yama, seccomp and PID namespaces can each forbid it.
  explicit CrossMemory(measure::Team& node_team);

  /// Says why it cannot be used. All ranks get the same answer.
  const Refusal& refusal() const { return refusal_; }

  /// `from` and `to`, respectively, are addresses in that rank's memory. A failure waits for
  /// `throw_if_failed`, so that the call goes on and no other rank is left waiting.
  void pull(std::byte* to, int rank, const std::byte* from, Count bytes);
  void push(int rank, std::byte* to, const std::byte* from, Count bytes);
  void throw_if_failed();

 private:
  void transfer(int rank, bool is_push, std::byte* local, std::byte* remote, Count bytes);

  std::vector<std::int64_t> process_ids_;
  bool is_one_process_ = false;
  int error_ = 0;
  Refusal refusal_;
};

}  // namespace collscope::shm
