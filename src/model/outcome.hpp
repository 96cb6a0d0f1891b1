// What one launch found out about one case.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/flow.hpp"

namespace collscope {

/// Where launches disagree about a case, the later value here wins.
enum class Status { pending, skipped, ok, error, timeout, crashed, wrong };

inline constexpr std::array status_names{"pending", "skipped", "ok",   "error",
                                         "timeout", "crashed", "wrong"};
inline const char* name_of(Status status) {
  return status_names.at(static_cast<std::size_t>(status));
}
inline bool is_failure(Status status) {
  return status > Status::ok;
}

/// Samples taken in one go, with no other candidate in between. The warm-up comes first.
struct SampleBlock {
  /// Since the launch began to measure.
  std::int64_t start_ns = 0;
  std::int64_t warm_up = 0;
  std::int64_t timed = 0;
};

inline constexpr const char* unseen_fingerprint = "unseen";

/// What the untimed pass saw of a case.
struct Observation {
  /// By full name; `a|b` where they cannot be told apart; empty where unverified.
  std::string algorithm{};
  /// The library ran another algorithm than the forced one.
  bool fell_back = false;
  /// What this rank sent, where that could be seen on all. Only the runner has it.
  std::optional<std::vector<Flow>> sent{};
  /// A digest of all ranks' messages or else of the order of their sums, which can be compared
  /// between launches. It is `unseen_fingerprint` if the call showed neither, and empty if the call
  /// failed or was not made.
  std::string fingerprint{};
};

/// The medians of one launch.
struct Overlap {
  double call_ns = 0;
  double compute_ns = 0;
  double together_ns = 0;
  /// The computation's own time beside the call, over its time alone.
  double compute_slowdown = 1;

  /// Of the shorter of the two, which is all that can hide.
  double hidden_share() const {
    return std::clamp(
        (call_ns + compute_ns - together_ns) / std::max(std::min(call_ns, compute_ns), 1.0), 0.0,
        1.0);
  }
};

struct Outcome {
  Status status = Status::pending;
  std::string reason{};
  /// The algorithm known to have run; empty where unverified.
  std::string observed{};
  std::int64_t setup_ns = 0;
  std::int64_t first_call_ns = 0;
  int calls_per_sample = 1;
  std::vector<SampleBlock> blocks{};
  /// Under `window`: the timed samples whose start some rank missed, by their position among all
  /// the samples; and the worst error of the global clock.
  std::vector<std::int64_t> late{};
  std::optional<std::int64_t> clock_error_ns{};
  std::optional<Overlap> overlap{};
};

}  // namespace collscope
