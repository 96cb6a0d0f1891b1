// Starts an unmodified application under the preload library, to tune or to record it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace collscope::interpose {

struct ExecOptions {
  std::vector<std::string> command;
  std::string tuning;
  bool report = false;
  bool any_bits = false;
  bool host_buffers = false;
  std::string out;
  std::int64_t most_calls = 1'000'000;
};

/// The file of a command's first word. Throws InputError.
fs::path program_of(const std::vector<std::string>& command);

/// The command takes this process's place, so this returns only by throwing.
[[noreturn]] void exec_with_tuning(const ExecOptions& options);
/// Returns the command's exit status, or `exit_stopped` if it succeeded and left no recording.
int record_application(const ExecOptions& options);

}  // namespace collscope::interpose
