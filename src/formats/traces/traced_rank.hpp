// One rank's calls, as every reader collects them, with the account of its file.
#pragma once

#include "formats/traces/load.hpp"
#include "formats/traces/names.hpp"
#include "formats/traces/overlaps.hpp"
#include "support/account.hpp"

namespace collscope::traces {

/// A call as a file describes it.
struct TracedCall {
  /// In the framework's words.
  std::string operation{};
  /// Empty where the file names none.
  std::string group{};
  /// 0 where the file does not say.
  int group_size = 0;
  /// The whole vector, and one rank's part of it. Either will do, and together they confirm the
  /// group's size.
  std::optional<Count> whole_bytes{};
  std::optional<Count> block_bytes{};
  /// Its datatype, operator, root and times. The rest is filled in.
  workload::Event event{};
  /// When it ran. A reader gives this for all of its calls or for none, and likewise the next.
  std::optional<Span> span{};
  /// Its number within its group, which is the same on every rank.
  std::optional<Count> sequence{};

  /// From the bytes that the rank gives and gets, once the operation is set.
  void set_bytes(std::optional<Count> input, std::optional<Count> output);
};

/// The lines, rows, nodes or events that describe a call.
struct TraceItems {
  /// The number of the first.
  Count place = 0;
  Count count = 1;
};

/// What one file holds.
struct ParsedTrace {
  fs::path path{};
  workload::WorkloadHeader header{};
  /// Nothing where the file does not say.
  std::optional<int> rank{};
  workload::RankSection section{};
  workload::Events events{};
  /// For each event, where the file numbers its calls.
  std::vector<Count> sequence{};
  std::vector<ListedCalls> listed{};
  support::Account account{""};
  /// NCCL's kernels that belong to no call, and their time.
  Count stray_kernels = 0;
  double stray_ns = 0;
};

class TracedRank {
 public:
  /// The `unit` is what the account counts, and `place` is what the file numbers.
  TracedRank(const fs::path& path, const WorkloadOptions& options, const char* source,
             const char* unit, const char* place);

  /// Uses the items, or leaves them out with the reason. Throws InputError if a group's size
  /// changes.
  void add(const TracedCall& call, TraceItems items, Count repeats = 1);
  void leave_out(std::string_view reason, TraceItems items);
  void set_members(const std::string& group, std::vector<int> members);
  /// A note that is already there is not repeated.
  void note(std::string text);
  /// As the file or the options give it; otherwise 0.
  int size_of(const std::string& group) const;
  /// Throws InputError if a call's bytes depend on a group's size that is unknown.
  ParsedTrace finish(std::deque<Span> computing = {});

  ParsedTrace trace;

 private:
  int position_of(const std::string& group);
  void list(const TracedCall& call, const std::string& name, const std::string& group,
            Count repeats);
  void complete_groups();

  const WorkloadOptions& options_;
  const char* place_;
  std::map<std::string, int> positions_;
  std::map<std::string, int> sizes_;
  std::map<std::string, std::vector<int>> members_;
  std::map<std::tuple<std::string, std::string, bool>, CallTotal> listed_;
  /// For each event, whether it has the bytes of one block until its group's size is known.
  std::vector<bool> is_block_;
  std::deque<Span> spans_;
};

[[noreturn]] void ask_for_group_size(const std::string& group);

}  // namespace collscope::traces
