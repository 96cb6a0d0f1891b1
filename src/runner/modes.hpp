// The ways in which the runner is started. Each returns the exit code.
#pragma once

#include "driver/entry_point.hpp"

namespace collscope::runner {

/// Under a launcher, from `collscope run`.
int run_ordered_launch(const fs::path& launch, bool observes);
/// Under a launcher, from `collscope replay`.
int run_ordered_fabric_launch(const fs::path& launch);
int run_ordered_replay(const fs::path& order);
/// Under a launcher, from the user.
int run_by_hand(const driver::ExperimentArguments& arguments, const fs::path& out, bool observes,
                results::Display display);

/// For `collscope`, which links no MPI. They answer on standard output, and only the last starts
/// MPI.
int print_catalogue();
int find_function(const std::string& file, const std::string& symbol);
int print_probe(const std::vector<std::string>& variables);

}  // namespace collscope::runner
