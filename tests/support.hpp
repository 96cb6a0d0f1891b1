#pragma once

#include <cstdlib>
#include <string>

#include <collscope/error.hpp>
#include <gmock/gmock.h>

#include "support/files.hpp"

namespace collscope {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// The message of the InputError that `action` throws, or "accepted".
template <class Action>
std::string rejection(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

class TemporaryDirectory {
 public:
  TemporaryDirectory() {
    std::string name = testing::TempDir() + "collscope-XXXXXX";
    path_ = mkdtemp(name.data());
  }
  ~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace collscope
