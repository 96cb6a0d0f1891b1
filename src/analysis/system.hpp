// The machine and software of a run, from the metadata of its timed launches.
#pragma once

#include <set>

#include "results/run_directory.hpp"
#include "results/table.hpp"

namespace collscope::analysis {

/// For each property, such as `cpu` or `environment.UCX_TLS`, the values that any launch or rank
/// had. What changes with every job, such as its id, is left out.
using SystemDescription = std::map<std::string, std::set<std::string>>;

SystemDescription describe_system(const results::RunDirectory& run);

/// Of the kernel, the modules and the variables, those in which a launch of a later round differs
/// from the launches up to that one.
std::set<std::string> software_changed_after(const results::RunDirectory& run, int round);

/// The columns `property` and `value`. The library's own variables are many, and need `all`.
results::Table system_table(const SystemDescription& system, bool all);
/// The columns `property`, `old` and `new`, for the properties that differ.
results::Table system_differences(const SystemDescription& before, const SystemDescription& after);
/// Renders either table. In text, it marks the properties that describe a rank and not the machine.
std::string render_properties(results::Table table, results::Format format);

}  // namespace collscope::analysis
