// One reader for each kind of trace, and what they share. Each gives one rank's calls, whose groups
// may lack their members or even their size. All throw InputError with the place of the mistake.
#pragma once

#include "traces/load.hpp"
#include "traces/trace_file.hpp"

namespace collscope {

Workload read_kineto(TraceFile& file, const WorkloadOptions& options);
Workload read_nccl_log(TraceFile& file, const WorkloadOptions& options);
/// Of AICB or TraceLens; nothing if it is neither.
std::optional<Workload> read_call_table(TraceFile& file, const WorkloadOptions& options);

/// Collects one rank's calls.
class TracedRank {
 public:
  explicit TracedRank(const WorkloadOptions& options) : options_(options) {}

  /// Its position. A `size` of 0 is unknown, unless the options or another call give it.
  int group(const std::string& name, int size);
  RankGroup& group_at(int position) { return section.groups[position]; }
  /// As the trace or the options give it; otherwise 0.
  int size_of(int group) const;
  /// The whole vector of a call whose input has `input_bytes`. Throws if that takes an unknown
  /// size.
  Count whole_bytes(Collective collective, int group, Count input_bytes) const;
  void leave_out(const std::string& name, Count calls = 1) { left_out_[name] += calls; }
  Workload finish(WorkloadHeader header);

  RankSection section;
  Events events;

 private:
  const WorkloadOptions& options_;
  std::map<std::string, int> positions_;
  std::map<std::string, Count> left_out_;
};

/// From any framework's name: `_allgather_base`, `CommType.all_to_all`, `ReduceScatter`.
std::optional<Collective> traced_collective(std::string_view name);
/// From PyTorch's names. Types that we lack become others of their size.
Datatype traced_datatype(std::string_view name);
/// Of `[0, 1, 2]`; none if the list is shortened or broken.
std::vector<int> traced_members(std::string_view text);
/// A product that stays far from overflow.
Count bounded_product(Count a, Count b);

[[noreturn]] void ask_for_group_size(const std::string& group);

}  // namespace collscope
