// Finds out before the search where Open MPI would not consult its rules.
#pragma once

#include "tune/trial_runs.hpp"

namespace collscope::tune {

/// The variable that switches a component off when it is 0.
std::string priority_variable(const Catalogue::Entry& component);

/// Whether a component's priority lets it take this call from `tuned`.
bool takes_before_rules(const Catalogue::Entry& component, const Call& call,
                        const site::Site& site);

/// The manifest's cases that no rule could ask for under these settings, by id, with the reason.
/// A component that comes first may still decline a call, so each doubtful kind of call is made
/// with a file that names an algorithm that does not exist. It fails if the file is consulted.
std::map<int, std::string> cases_beyond_rules(const ValidationContext& context,
                                              const Settings& settings);

/// Notes the library's algorithms among the cases that no rule may name, which are given by id.
void note_algorithms_left_out(rules::DecisionTable& table, const results::Manifest& manifest,
                              const std::map<int, std::string>& reasons);

}  // namespace collscope::tune
