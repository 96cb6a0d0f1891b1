// The checks that rules must pass before they are published.
#pragma once

#include "tune/conformance.hpp"
#include "tune/trial_runs.hpp"
#include "tune/tuning_data.hpp"

namespace collscope::tune {

/// Puts rules into the table, and uses none of the algorithms that it is given.
using ChooseRules = std::function<void(const std::set<AlgorithmKey>& nonconforming)>;

/// Chooses again until the rules pass the conformance program, so that a runner-up takes the place
/// of an algorithm that fails. Given a `context`, it also proves the library's file. The rules that
/// are left have passed together, or cannot be launched here and say so. Throws MachineError.
void choose_valid_rules(rules::DecisionTable& table, const ConformanceSetup& setup,
                        const ChooseRules& choose, const ValidationContext* context);

/// Notes the rules that the conformance program could not try, and sets aside those of them whose
/// library's source is closed.
void mark_unchecked_rules(rules::DecisionTable& table);

/// Finds a site that has exactly this version of the library.
std::optional<site::Site> site_with(const std::string& version, const config::SiteConfig& config);

/// Failing that, takes any Open MPI for another, since its numbers for its algorithms do not
/// change.
std::optional<site::Site> site_like(const std::string& version, const config::SiteConfig& config);

}  // namespace collscope::tune
