// What an application asks of its collectives: for each rank, calls on groups of ranks and the
// computation between them. docs/workloads.md describes the file.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <collscope/collective.hpp>

#include "core/files.hpp"

namespace collscope {

inline constexpr int workload_format_version = 1;

struct WorkloadHeader {
  std::string name;
  /// `record`, or what else it was made from.
  std::string source;
  std::string library;
  int ranks = 0;
};

struct RankGroup {
  /// Ranks of the whole job, in the group's order.
  std::vector<int> members;
  /// 0 where unknown.
  int nodes = 0;
};

/// A call, or the wait for a nonblocking one.
struct Event {
  Collective collective = Collective::barrier;
  /// Its position among the rank's groups.
  int group = 0;
  /// Of the whole vector.
  Count bytes = 0;
  Datatype datatype = Datatype::uint8;
  /// Nothing for an operator or a type that collscope lacks.
  std::optional<Op> op = Op::sum;
  int root = 0;
  bool in_place = false;
  bool is_blocking = true;
  /// For a wait: the call's position among the rank's calls.
  Count awaited = -1;
  /// The computation since the last event, and the time in this one.
  std::int64_t gap_ns = 0;
  std::int64_t time_ns = 0;

  bool is_wait() const { return awaited >= 0; }
};

/// A rank's section, but for its events.
struct RankSection {
  int rank = 0;
  int node = 0;
  /// The computation after its last event.
  std::int64_t tail_ns = 0;
  std::vector<RankGroup> groups{};
};

/// The lines of a file, in the order in which they come.
std::string header_line(const WorkloadHeader& header);
std::string rank_line(int rank, int node, std::int64_t tail_ns);
std::string group_line(const RankGroup& group);
std::string event_line(const Event& event);
std::string closing_line();

/// Reads a file as a stream. Throws InputError with the line of the mistake.
WorkloadHeader read_workload(const fs::path& file,
                             const std::function<void(const RankSection&, const Event&)>& take);

}  // namespace collscope
