// The cases that are known to be impossible before anything is launched.
#pragma once

#include "model/method.hpp"
#include "plan/selection.hpp"

namespace collscope::plan {

/// Why the algorithm cannot run in its call's mode, background or groups, on any library.
Refusal refuse_circumstances(const Case& which, bool is_simulated, const Method& method);

/// Why a library cannot run what was selected from another's catalogue; empty if it can.
std::string lack_of(const Selected& selected, const Catalogue& catalogue);

}  // namespace collscope::plan
