// A workload from any of its sources.
#pragma once

#include <map>

#include "workload/workload.hpp"

namespace collscope::traces {

/// Ranks that lie `stride` apart. 0 stands for unknown.
struct GroupShape {
  int size = 0;
  int stride = 0;
};

struct WorkloadOptions {
  /// Files, folders and archives of traces, or the name of a shipped model.
  std::vector<std::string> sources;
  /// By a group's name; an empty one stands for all others.
  std::map<std::string, GroupShape> groups{};
  /// `key=value`, for a model.
  std::vector<std::string> changes{};
  /// 0 where not given.
  int ranks = 0;
  /// For NCCL's logs that do not show it; 0 where not given.
  int gpus_per_process = 0;

  GroupShape shape_of(const std::string& group) const;
  /// Adds `ep=4`, `dp=8:2` or `8`. Throws InputError.
  void add_group(const std::string& text);
};

struct CallTotal {
  Count calls = 0;
  Count bytes = 0;
  std::int64_t time_ns = 0;

  void add(Count call_bytes, std::int64_t call_ns);
};

/// Calls that a summary lists and no replay can make: sends, receives, and calls without a size.
struct ListedCalls {
  std::string name{};
  std::string group{};
  /// 0 where unknown.
  int ranks = 0;
  bool has_bytes = false;
  CallTotal total{};
};

/// As the sources have it: perhaps with one rank only, and groups without members.
struct SourceWorkload {
  workload::Workload workload;
  /// By rank.
  std::map<int, std::vector<ListedCalls>> listed{};
  /// What was used and left out of other tools' files, as sentences.
  std::vector<std::string> account{};
  /// Whether its one rank is to stand for all.
  bool needs_mirroring = false;

  /// The header's notes, and then the account.
  std::vector<std::string> notes() const;
};

/// If `take` is given, it sees every event, and a recording's are not kept. Throws InputError.
SourceWorkload read_workload_sources(const WorkloadOptions& options,
                                     const workload::TakeEvent& take = {});

struct CallSummary {
  SourceWorkload source;
  /// For each collective and group, these are the totals of the rank that makes most such calls.
  std::vector<ListedCalls> calls{};
};
/// Reads the sources as a stream. Throws InputError.
CallSummary summarise_calls(const WorkloadOptions& options);

/// With every rank and every member. Ranks that were not traced do as the first does, in groups of
/// the same shapes. The notes end with the account. Throws InputError.
workload::Workload load_workload(const WorkloadOptions& options);

}  // namespace collscope::traces
