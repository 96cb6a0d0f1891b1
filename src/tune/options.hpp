// The options of a tuning that are not part of its experiment. The manifest stores them.
#pragma once

#include <string>

#include <collscope/case.hpp>
#include <collscope/implementation.hpp>

#include "model/catalogue.hpp"
#include "support/json_file.hpp"

namespace collscope::tune {

/// Where a workload spends its time in one function, on groups of one size.
struct UsedSizes {
  std::string function;
  int ranks = 0;
  /// Each size, with its share of the time of all the workload's calls.
  std::vector<std::pair<Count, double>> shares{};
};

struct TuningOptions {
  double margin = 0.03;
  /// The applications use no operator that does not commute.
  bool commutative = false;
  /// Ranks need not get the same bits from an allreduce.
  bool any_bits = false;
  /// False leaves out `ref/*` and `shm/*`.
  bool preload = true;
  /// Rules may reach beyond the most ranks that were measured.
  bool extrapolate = false;
  /// Empty unless the tuning is for a workload.
  std::vector<UsedSizes> used_sizes{};
  /// The cases from this id on were added by bisection.
  int grid_cases = 0;
};

support::Json to_json(const TuningOptions& options);
TuningOptions parse_tuning_options(const support::Json& json);

/// Returns why this case's algorithm cannot be deployed in an application, if it cannot.
Refusal refuse_deployment(const Case& which, const Catalogue& catalogue,
                          const TuningOptions& options);

/// Throws InputError for a setting that would bypass the allow-lists.
void require_tunable_setting(const std::string& name);

/// Whether the algorithm is `default`, or `nccl/default` in device memory.
bool is_baseline(const Case& which);

}  // namespace collscope::tune
