// What an application asks of its collectives: for each rank, calls on groups of ranks and the
// computation between them. docs/formats.md describes the file.
#pragma once

#include <deque>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <collscope/collective.hpp>

#include "support/files.hpp"

namespace collscope::workload {

inline constexpr int workload_format_version = 1;

struct WorkloadHeader {
  std::string name;
  /// `record`, or what else it was made from.
  std::string source;
  std::string library;
  /// 0 where a trace does not say.
  int ranks = 0;
  /// The number of training steps, or of whatever else the application repeats.
  int steps = 1;
  /// What was assumed, or left out.
  std::vector<std::string> notes{};

  bool is_recorded() const { return source == "record"; }
};

struct RankGroup {
  /// Ranks of the whole job, in the group's order.
  std::vector<int> members{};
  /// 0 where unknown.
  int nodes = 0;
  std::string name{};
  /// The size, for a trace that does not give the members; 0 if it does not give this either.
  int stated_size = 0;

  int size() const { return members.empty() ? stated_size : static_cast<int>(members.size()); }
};

/// A call, or the wait for a nonblocking one.
struct Event {
  Collective collective = Collective::barrier;
  /// Its position among the rank's groups.
  int group = 0;
  /// The size of the whole vector.
  Count bytes = 0;
  Datatype datatype = Datatype::uint8;
  /// It is empty for an operator or a type that collscope lacks.
  std::optional<Op> op = Op::sum;
  int root = 0;
  bool in_place = false;
  bool is_blocking = true;
  /// A send and its receive, written as a bcast on two ranks.
  bool is_message = false;
  /// For a wait: the call's position among the rank's calls.
  Count awaited = -1;
  /// The computation since the last event, and the time in this one.
  std::int64_t gap_ns = 0;
  std::int64_t time_ns = 0;

  bool is_wait() const { return awaited >= 0; }
};

/// Everything that the file says about a rank, except its events.
struct RankSection {
  int rank = 0;
  int node = 0;
  /// The computation after its last event.
  std::int64_t tail_ns = 0;
  std::vector<RankGroup> groups{};
  /// Of the time between its events: that in point-to-point calls, if it was recorded, and that in
  /// collectives which have no event.
  std::optional<std::int64_t> messages_ns{};
  std::int64_t left_out_ns = 0;
};

using Events = std::deque<Event>;

struct RankProgram {
  RankSection section;
  /// Shared by the ranks that make the same calls.
  std::shared_ptr<const Events> events;
};

struct Workload {
  WorkloadHeader header{};
  std::vector<RankProgram> ranks{};
};

/// Each rank keeps the members of its groups. Throws InputError if that is too much.
void require_group_limit(Count ranks, Count members_each);

/// Whether a tuning would reach this call in the application itself.
bool is_tunable(const WorkloadHeader& header, const Event& event);

/// The lines of a file, in the order in which they come.
std::string header_line(const WorkloadHeader& header);
std::string rank_line(const RankSection& section);
std::string group_line(const RankGroup& group);
std::string event_line(const Event& event);
std::string closing_line();

void write_workload(std::ostream& out, const Workload& workload);

using TakeEvent = std::function<void(const RankSection&, const Event&)>;
/// Called before each rank's events and at the end, with the rank that has ended if there is one.
using TakeSection = std::function<void(const RankSection&, bool has_ended)>;
/// Passes each event on without storing it. Throws InputError with the line of the mistake.
WorkloadHeader read_workload(std::istream& in, const TakeEvent& take,
                             const TakeSection& take_section);

/// Calls `read` with each line that is not blank and its number, from 1. Adds the number to any
/// InputError, and returns the number of lines.
Count for_each_line(std::istream& in, const std::function<void(const std::string&, Count)>& read);

}  // namespace collscope::workload
