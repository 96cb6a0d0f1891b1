// A stretch of a soak test in which a case ran much slower than usual.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace collscope {

struct Dip {
  int case_id = 0;
  /// Since 1970.
  std::int64_t start_ms = 0;
  double duration_ns = 0;
  double slowdown = 1;
  /// Its ranks were kept from their processors. Otherwise they are those whose calls slowed most.
  bool is_off_cpu = false;
  /// How many ranks it names, and the first few of them. It names none if all fared alike.
  int rank_count = 0;
  std::vector<int> ranks{};
  std::vector<std::string> hosts{};

  double lost_ns() const { return duration_ns * (1 - 1 / slowdown); }
};

}  // namespace collscope
