// Delays that make ranks enter a call at different times, as they do in applications.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace collscope {

struct Skew {
  enum class Pattern { random, linear, listed };

  /// The longest; 0 for no skew.
  std::int64_t delay_ns = 0;
  Pattern pattern = Pattern::random;
  std::vector<int> late_ranks{};

  /// The same in every call, launch and run.
  std::int64_t delay_of(int rank, int ranks) const;
};

/// `random:200us`, `linear:1ms`, `1,3:50us`, `none`. A bare time is random. Throws InputError.
Skew parse_skew(std::string_view text);
std::string to_string(const Skew& skew);

}  // namespace collscope
