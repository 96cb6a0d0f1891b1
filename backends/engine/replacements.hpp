// The collectives that take the library's place where a rule says so.
#pragma once

#include "engine/shadow.hpp"

namespace collscope {

/// Takes the table's rules of the preload layer. Throws InputError for an algorithm that this
/// collscope lacks.
void adopt_rules(std::deque<LiveRule>& rules, const DecisionTable& table);

/// Intercepts only the collectives that have rules. The replacer must last until MPI has ended.
void start_replacing(const Hooks& hooks, Replacer& replacer);

/// Collective. What was replaced, on the rank with most calls; rank 0 prints it.
void report_replacements(Replacer& replacer);

}  // namespace collscope
