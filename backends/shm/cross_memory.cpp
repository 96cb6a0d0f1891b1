#include "shm/cross_memory.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <utility>

#include <fmt/format.h>

#include "host/environment.hpp"

namespace collscope::shm {

// Each rank offers a random word. A process id from another namespace leads to some other memory,
// so nothing is written until the right word has been read.
CrossMemory::CrossMemory(measure::Team& node_team) {
  const std::size_t ranks = node_team.size();
  const std::size_t own = node_team.rank();
  std::random_device random;
  std::vector<std::int64_t> words(ranks + 1, std::int64_t{random()} << 30U ^ random());
  std::vector<std::int64_t> offers(3 * ranks);
  offers[own] = getpid();
  offers[ranks + own] = reinterpret_cast<std::intptr_t>(words.data());
  offers[2 * ranks + own] = words[0];
  node_team.max(offers);
  process_ids_.assign(offers.begin(), offers.begin() + node_team.size());

  std::optional<std::string> complaint;
  if (host::environment_variable("COLLSCOPE_SINGLE_COPY") == "0")
    complaint = "COLLSCOPE_SINGLE_COPY is 0";
  for (std::size_t other = 0; other < ranks && !complaint; ++other) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process
    auto* theirs = reinterpret_cast<std::byte*>(offers[ranks + other]);
    std::int64_t word = -1;
    auto* local = reinterpret_cast<std::byte*>(&word);
    pull(local, static_cast<int>(other), theirs, sizeof word);
    const bool is_theirs = word == offers[2 * ranks + other];
    if (is_theirs)
      push(static_cast<int>(other), theirs + (own + 1) * sizeof word, local, sizeof word);
    if (error_ != 0 || !is_theirs) {
      complaint = error_ != 0 ? std::strerror(std::exchange(error_, 0))
                              : "the ranks cannot see each other's processes";
    }
  }
  complaint = node_team.first_complaint(complaint);
  if (complaint) {
    refusal_ = fmt::format(
        "cross-memory attach is not allowed here ({}); see kernel.yama.ptrace_scope, or take "
        "shm/auto, which does without",
        *complaint);
  }
  is_one_process_ = !complaint && std::ranges::count(process_ids_, getpid()) == node_team.size();
}

void CrossMemory::pull(std::byte* to, int rank, const std::byte* from, Count bytes) {
  transfer(rank, false, to, const_cast<std::byte*>(from), bytes);
}

void CrossMemory::push(int rank, std::byte* to, const std::byte* from, Count bytes) {
  transfer(rank, true, const_cast<std::byte*>(from), to, bytes);
}

// One system call moves less than 2 GiB.
void CrossMemory::transfer(int rank, bool is_push, std::byte* local, std::byte* remote,
                           Count bytes) {
  if (is_one_process_ && bytes > 0) {
    std::memcpy(is_push ? remote : local, is_push ? local : remote, bytes);
    return;
  }
  for (Count done = 0; done < bytes;) {
    const auto left = static_cast<std::size_t>(bytes - done);
    const iovec here{local + done, left};
    const iovec there{remote + done, left};
    const auto process = static_cast<pid_t>(process_ids_[rank]);
    const ssize_t moved =
        (is_push ? process_vm_writev : process_vm_readv)(process, &here, 1, &there, 1, 0);
    if (moved <= 0) {
      error_ = moved < 0 ? errno : EFAULT;
      return;
    }
    done += moved;
  }
}

void CrossMemory::throw_if_failed() {
  if (error_ == 0) return;
  throw std::runtime_error(
      fmt::format("cross-memory attach failed: {}; set COLLSCOPE_SINGLE_COPY=0",
                  std::strerror(std::exchange(error_, 0))));
}

}  // namespace collscope::shm
