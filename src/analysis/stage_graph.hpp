// The stages of one call on all ranks, with their measured times and the messages between them.
// A run stores only the times, so the messages come from building the schedules again.
#pragma once

#include <optional>

#include "model/call_profile.hpp"
#include "schedule/registry.hpp"

namespace collscope::analysis {

struct StageId {
  int rank = 0;
  /// Its position among the rank's stages.
  int index = 0;
};

/// One end of a message.
struct MessageEnd {
  /// The stage that has the other end.
  StageId partner{};
  Count bytes = 0;
  bool is_outgoing = false;
};

struct TimedStage {
  /// It belongs to a single step.
  Stage stage{};
  /// Since the first rank entered the call.
  double start_ns = 0;
  std::vector<MessageEnd> messages{};

  double end_ns() const { return start_ns + stage.time_ns; }
};

struct StageGraph {
  /// By rank of the launch. A rank that takes no part has no stages.
  std::vector<std::vector<TimedStage>> ranks{};
  /// Some steps were timed only together, and each was given an equal share.
  bool is_estimated = false;

  const TimedStage& at(StageId id) const { return ranks[id.rank][id.index]; }
};

/// `profile` is that of a single launch, in which the schedules ran step by step. Returns nothing
/// if they are not the schedules that it timed, or have too many messages to hold.
std::optional<StageGraph> build_stage_graph(const ChosenAlgorithm& chosen, const Call& call,
                                            const Placement& world, const CallProfile& profile);

}  // namespace collscope::analysis
