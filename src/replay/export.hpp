// Chooses the calls and schedules that `collscope export` writes for other tools.
#pragma once

#include "config/experiment.hpp"
#include "replay/goal_export.hpp"

namespace collscope::replay {

struct ExportRequest {
  const config::Experiment& experiment;
  /// It is null without a tuning.
  const rules::DecisionTable* table = nullptr;
  /// The file to be written, which must not be that of an algorithm.
  std::string out{};
};

/// These take the one call that the experiment describes. They throw InputError and Flaw.
GoalExport call_as_goal(const ExportRequest& request);
std::string call_as_msccl(const ExportRequest& request, const std::string& dialect_name);

GoalExport workload_as_goal(const ExportRequest& request, const workload::Workload& workload,
                            double scale);

/// Whether a file is an earlier export, in either format.
bool is_exported(const fs::path& file);

}  // namespace collscope::replay
