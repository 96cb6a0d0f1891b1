// Tries each suspect on fresh launches, beside a healthy control. docs/fabric.md gives the method.
#pragma once

#include "fabric/round_runner.hpp"
#include "fabric/suspect.hpp"

namespace collscope::fabric {

/// That one suspect is slow in one direction.
struct Hypothesis {
  enum class State : std::uint8_t { open, confirmed, cleared };

  std::size_t suspect = 0;
  Direction direction = Direction::out;
  State state = State::open;
  /// For each launch, the logarithms of the probe's speed, of the speed that it should have had,
  /// and of how far it fell below the least that is tolerated.
  std::vector<double> speeds{};
  std::vector<double> standards{};
  std::vector<double> excesses{};

  double speed() const;
  double slowdown() const;
};

/// Readings that are not of the sweep.
struct Retest {
  std::string stage;
  PairReading reading;
};

/// Those that are still open could not be judged.
std::vector<Hypothesis> confirm(const std::vector<Suspect>& suspects, const SwitchTree& tree,
                                const TestSpec& spec, RoundRunner& runner,
                                std::vector<Retest>& retests);

}  // namespace collscope::fabric
