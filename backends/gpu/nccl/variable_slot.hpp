// An environment variable that can change while NCCL's threads read the environment.
//
// `setenv` and `unsetenv` move the list of variables, under any thread that is in `getenv`. A slot
// is put into the list once, before NCCL starts, and afterwards only its own characters change.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace collscope::gpu {

class VariableSlot {
 public:
  /// Starts with the value that the variable has.
  explicit VariableSlot(std::string name);
  /// No thread of NCCL may be left.
  ~VariableSlot();
  VariableSlot(const VariableSlot&) = delete;
  VariableSlot& operator=(const VariableSlot&) = delete;

  /// Nothing makes the variable unset.
  void set(const std::optional<std::string>& value) noexcept;
  /// Gives it the value that it had at first.
  void restore() noexcept { set(users_value_); }

 private:
  std::string name_;
  std::optional<std::string> users_value_;
  std::vector<char> entry_;
};

}  // namespace collscope::gpu
