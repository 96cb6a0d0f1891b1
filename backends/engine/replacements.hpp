// The collectives that take the library's place where a rule says so.
#pragma once

#include "engine/shadow.hpp"

namespace collscope {

/// Intercepts only the collectives that have rules. The replacer must last until MPI has ended.
void start_replacing(const Hooks& hooks, Replacer& replacer);

}  // namespace collscope
