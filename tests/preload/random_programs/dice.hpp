// Seeded choices. Ranks that must agree on a choice make it with equal dice.
#pragma once

#include <cstddef>

#include "support/random.hpp"

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : seed_(seed) {}

  std::uint64_t next() { return collscope::support::mix(seed_, throws_++); }
  int below(int bound) { return static_cast<int>(collscope::support::below(next(), bound)); }
  bool one_in(int chances) { return below(chances) == 0; }
  template <class Items>
  auto& pick(Items& items) {
    return items[below(static_cast<int>(items.size()))];
  }
  /// Dice of their own, whose throws do not shift these.
  Dice fork(std::uint64_t salt = 0) { return Dice(collscope::support::mix(next(), salt)); }

 private:
  std::uint64_t seed_;
  std::uint64_t throws_ = 0;
};
