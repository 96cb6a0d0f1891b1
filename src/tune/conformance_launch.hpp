// One launch of the conformance program, which is ended if it stops making progress.
#pragma once

#include <functional>
#include <set>

#include "formats/rules/conformance_calls.hpp"
#include "site/site.hpp"

namespace collscope::tune {

struct ConformanceSetup {
  const site::Site& site;
  /// Each launch gets a folder in it, with its calls, its results and its output.
  fs::path directory;
  host::StopSignals& signals;
  /// The time limit for one call.
  std::int64_t timeout_ns = 0;
  bool any_bits = false;
  /// The rules have just been measured on this site, so all of them can be launched on it.
  bool fits_all_rules = false;
  /// Called before each launch; it throws if there is no time left for one.
  std::function<void()> require_time = [] {};
};

struct ConformanceResult {
  /// The number of calls that were right before the first failure. If that is all of them, any
  /// failure came as the program ended.
  std::size_t passed = 0;
  /// `gave a wrong result`, `crashed` or `hung`; empty if nothing failed.
  std::string failure{};
  fs::path log{};
  /// The positions of the calls that passed, but overwrote the rest of their buffer.
  std::set<std::size_t> overwriting{};
};

/// A table with rules is applied by `collscope exec`, and one without gives only its settings.
/// Throws MachineError if the launch says nothing about the rules, as when it does not start.
ConformanceResult launch_conformance(const ConformanceSetup& setup,
                                     const rules::DecisionTable& table, site::JobShape shape,
                                     const std::vector<rules::ConformanceCall>& calls);

}  // namespace collscope::tune
