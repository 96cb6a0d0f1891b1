// What a tuning is asked for beyond its experiment. The manifest keeps it.
#pragma once

#include <string>

#include <collscope/case.hpp>
#include <collscope/implementation.hpp>

#include "model/catalogue.hpp"
#include "support/json_file.hpp"

namespace collscope {

struct TuningOptions {
  double margin = 0.03;
  /// The applications use no operator that does not commute.
  bool commutative = false;
  /// Ranks need not get the same bits from an allreduce.
  bool any_bits = false;
  /// False leaves out `ref/*` and `shm/*`.
  bool preload = true;
  /// The cases from this id on were added by bisection.
  int grid_cases = 0;
};

Json to_json(const TuningOptions& options);
TuningOptions parse_tuning_options(const Json& json);

/// Why no application could be given this case's algorithm.
Refusal refuse_deployment(const Case& which, const Catalogue& catalogue,
                          const TuningOptions& options);

/// Throws InputError for a setting that would bypass the allow-lists.
void require_tunable_setting(const std::string& name);

/// `default`, or `nccl/default` in device memory.
bool is_baseline(const Case& which);

}  // namespace collscope
