// Which of the sweep's slow pairs are measured again with their links to themselves. Pairs of one
// round share uplinks, so on a tapered network all distant pairs are slow without any fault.
#pragma once

#include "fabric/screening.hpp"

namespace collscope::fabric {

/// The slowest pairs come first, spread over as many switches and nodes as possible.
std::vector<Matching> rounds_to_retest(const Sweep& sweep, const TestSpec& spec);

}  // namespace collscope::fabric
