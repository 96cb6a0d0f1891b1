// Puts the causes that a test has found into words.
#pragma once

#include "fabric/answer.hpp"
#include "fabric/confirmation.hpp"

namespace collscope::fabric {

/// `hypotheses` are the suspect's that were confirmed, or those that stayed open.
Fault describe_suspect(const Suspect& suspect, const std::vector<Hypothesis>& hypotheses,
                       const SwitchTree& tree, const TestSpec& spec);

/// A switch whose nodes are all silent is one fault.
std::vector<Fault> describe_silence(const Silence& silence, const SwitchTree& tree);

}  // namespace collscope::fabric
