// A setting as one launch's environment carries it, and what the library made of it.
#pragma once

#include <array>
#include <map>
#include <string>

namespace collscope {

struct AppliedSetting {
  std::string name;
  std::string value;
  /// The library's variables that stand for it.
  std::map<std::string, std::string> variables{};

  auto operator<=>(const AppliedSetting&) const = default;
};

/// What became of one variable.
struct ReadBack {
  /// Where a setting's variables differ, the later value here speaks for it.
  enum class State {
    unused,      ///< it belongs to a part of the library that is not running
    unverified,  ///< the library has no way to say
    confirmed,
    rejected,
  };

  State state = State::unverified;
  /// The value that the library holds; or why it is unused or rejected.
  std::string detail{};
};

inline const char* name_of(ReadBack::State state) {
  constexpr std::array names{"unused", "unverified", "confirmed", "rejected"};
  return names.at(static_cast<std::size_t>(state));
}

}  // namespace collscope
