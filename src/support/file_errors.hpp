// The exceptions for a failed read or write, whose cause is in `errno`.
#pragma once

#include <cerrno>
#include <cstring>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/files.hpp"

namespace collscope::support {

/// The disk is full, or the user's quota is spent.
class FullDiskError : public MachineError {
 public:
  using MachineError::MachineError;
};

[[noreturn]] inline void fail_to_write(const fs::path& path) {
  const int error = errno;
  const std::string message =
      fmt::format("cannot write {}: {}; check the free space and permissions there", path.string(),
                  std::strerror(error));
  if (error == ENOSPC || error == EDQUOT) throw FullDiskError(message);
  throw MachineError(message);
}

[[noreturn]] inline void fail_to_read(const fs::path& path) {
  const int error = errno;
  throw MachineError(fmt::format("cannot read {}: {}; check its file system, and try again",
                                 path.string(), std::strerror(error)));
}

}  // namespace collscope::support
