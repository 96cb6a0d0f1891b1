// What `collscope replay` prints.
#pragma once

#include <set>

#include "formats/traces/load.hpp"
#include "replay/launches.hpp"
#include "results/table.hpp"

namespace collscope {

struct ReplayReport {
  WorkloadHeader header;
  /// Of the replay. The header's follow them, since those end with the account of the sources.
  std::vector<std::string> notes;
  Script script{};
  ReplayLaunches launches{};
  std::string library{};
  bool is_simulated = false;
  bool is_estimated = false;
  /// Kinds.
  std::set<int> extrapolated{};
};

std::string render(const ReplayReport& report, Display display);

/// Reads the sources as a stream.
std::string summarise_workload(const WorkloadOptions& options, Format format);

}  // namespace collscope
