#include "gpu/nccl/variable_slot.hpp"

#include <algorithm>
#include <cstdlib>

namespace collscope::gpu {

VariableSlot::VariableSlot(std::string name) : name_(std::move(name)) {
  constexpr std::size_t longest_own_value = 32;
  if (const char* value = std::getenv(name_.c_str())) users_value_ = value;
  entry_.resize(name_.size() + users_value_.value_or("").size() + longest_own_value);
  std::ranges::copy(name_ + "=", entry_.begin());
  putenv(entry_.data());
  restore();
}

VariableSlot::~VariableSlot() {
  set("");
  users_value_ ? setenv(name_.c_str(), users_value_->c_str(), 1) : unsetenv(name_.c_str());
}

// An empty value is not the same as none, so an unset variable hides under another name.
void VariableSlot::set(const std::optional<std::string>& value) noexcept {
  entry_.front() = value ? name_.front() : '_';
  char* start = &entry_[name_.size() + 1];
  start[value ? value->copy(start, entry_.size() - name_.size() - 2) : 0] = '\0';
}

}  // namespace collscope::gpu
