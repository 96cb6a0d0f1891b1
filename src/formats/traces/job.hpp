// The traces of one job's ranks, joined into a workload with one account.
#pragma once

#include <span>

#include "formats/traces/traced_rank.hpp"

namespace collscope::traces {

class TracedJob {
 public:
  /// Throws InputError unless it may be another rank of the same job.
  void add(ParsedTrace trace);
  /// For a file in a folder or an archive.
  void skip(const fs::path& path, std::string_view reason);
  bool is_empty() const { return traces_.empty(); }

  /// Every rank that was traced, with all that its file holds. Throws InputError.
  SourceWorkload as_traced() &&;
  /// Every rank of the job if all were traced and their groups are known, and otherwise only the
  /// first. Throws InputError if no call is left to replay.
  SourceWorkload for_replay(int asked_ranks) &&;

 private:
  void number_ranks();
  /// Returns why the ranks cannot each make their own calls; empty if they can.
  std::string complete_groups(int asked_ranks);
  void keep_common_calls();
  std::vector<std::string> account_lines() const;
  [[noreturn]] void refuse(std::string_view cause) const;
  SourceWorkload join(std::span<ParsedTrace> traces);

  std::vector<ParsedTrace> traces_;
  support::Account files_{"file"};
  int ranks_ = 0;
  std::vector<std::string> notes_;
};

}  // namespace collscope::traces
