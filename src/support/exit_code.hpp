#pragma once

namespace collscope::support {

inline constexpr int exit_done = 0;
/// A case was wrong, failed, crashed or hung, a proof failed, or a comparison shows a regression.
inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_stopped = 3;
/// The evidence does not allow a verdict.
inline constexpr int exit_undecided = 4;

/// A runner that `collscope` started adds this to its code, so that an orderly stop cannot be
/// mistaken for code under test that calls exit(3).
inline constexpr int ordered_exit_offset = 110;
/// Such a runner's code where it found no GPU, which need not stop the host's cases.
inline constexpr int ordered_exit_without_gpu = 114;

}  // namespace collscope::support
