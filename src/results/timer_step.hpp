// The smallest difference that the stored times of a run can show.
#pragma once

#include "results/history.hpp"

namespace collscope::results {

/// By the name of each library. For samples it is the step of the clock, which a few of the
/// shortest cases show. For the figures of another tool it is their last printed digit. A library
/// is missing if it is simulated, or if its samples show no step.
std::map<std::string, double> find_timer_steps_ns(const RunDirectory& run, const Manifest& manifest,
                                                  const History& history);

}  // namespace collscope::results
