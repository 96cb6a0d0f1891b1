// A workload from any of its sources.
#pragma once

#include <map>

#include "workload/workload.hpp"

namespace collscope {

/// Ranks that lie `stride` apart. 0 stands for unknown.
struct GroupShape {
  int size = 0;
  int stride = 0;
};

struct WorkloadOptions {
  /// Files, directories of traces, or the name of a shipped model.
  std::vector<std::string> sources;
  /// By a group's name; an empty one stands for all others.
  std::map<std::string, GroupShape> groups{};
  /// `key=value`, for a model.
  std::vector<std::string> changes{};
  /// 0 where not given.
  int ranks = 0;

  GroupShape shape_of(const std::string& group) const;
  /// Adds `ep=4`, `dp=8:2` or `8`. Throws InputError.
  void add_group(const std::string& text);
};

/// As the sources have it: perhaps with one rank only, and groups without members. If `take` is
/// given, it sees every event, and a recording's are not kept. Throws InputError.
Workload read_workload_sources(const WorkloadOptions& options, const TakeEvent& take = {});

/// With every rank and every member. Ranks that were not traced do as the first does, in groups of
/// the same shapes. Throws InputError.
Workload load_workload(const WorkloadOptions& options);

}  // namespace collscope
