// A whole test of the fabric: the sweep, the retest of its slow pairs, and the confirmation.
#pragma once

#include <memory>

#include "fabric/answer.hpp"
#include "fabric/confirmation.hpp"

namespace collscope::fabric {

struct Investigation {
  std::unique_ptr<const SwitchTree> tree;
  Sweep sweep;
  std::vector<Retest> retests{};
  Answer answer{};
};

/// The same spec and the same reports always lead to the same orders, which is how a test resumes.
/// Throws MachineError.
Investigation investigate(TestSpec spec, Prober& prober);

}  // namespace collscope::fabric
