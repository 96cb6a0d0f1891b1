// What the text between a log's tables says about them: commands, variables and headings.
#pragma once

#include <deque>
#include <map>

#include <collscope/case.hpp>

#include "importers/words.hpp"

namespace collscope {

using Variables = std::map<std::string, std::string>;

/// A command that starts a benchmark, as a script echoed it or a person pasted it.
struct LoggedCommand {
  /// Without its directory: `all_reduce_perf`, `osu_bcast`, `IMB-MPI1`.
  std::string program;
  /// What the launcher was asked for; 0 where it does not say.
  int processes = 0;
  /// Only those that may be recorded.
  Variables variables{};
  std::vector<std::string> arguments{};

  /// The word after the first of the options that was given; empty if none was.
  std::string_view value_of(std::initializer_list<std::string_view> options) const;
  /// Those of the options that were given, with their values: `-z 1 -R 2`.
  std::string given(std::initializer_list<std::string_view> options) const;
  bool operator==(const LoggedCommand&) const = default;
};

/// Nothing unless the line names a benchmark's program.
std::optional<LoggedCommand> command_in(std::string_view line);

/// What stands above one table.
struct Preamble {
  /// Its program is empty where there is none.
  LoggedCommand command{};
  /// By `export` lines anywhere above in the file.
  Variables exported{};
  /// The last line since the table before that ends in a colon or is a heading of Markdown.
  std::string heading{};
};

class LogContext {
 public:
  /// Takes a line that is no part of a tool's output.
  void add(std::string_view line);
  /// A tool has begun to print, so what comes between here and its header is no heading.
  void mark_banner() { lines_before_banner_ = lines_.size(); }
  /// A table has gone on, so the lines since its last row were some other program's.
  void drop_lines();
  /// Takes the lines since the last table. `prefix` is that of the new table's header.
  Preamble begin_table(std::string_view prefix);
  /// The lines since the last table of the same call, without counters and clock readings, and
  /// without the commands of other benchmarks. Two tables with the same remarks are repetitions.
  std::vector<std::string> take_remarks(const Call& call);

 private:
  void read_variable(const Words& words);
  void choose_command(const std::vector<std::string>& lines, std::vector<std::string> remarks);

  std::deque<std::string> lines_;
  std::optional<std::size_t> lines_before_banner_;
  Variables exported_;
  LoggedCommand command_;
  std::vector<std::string> remarks_with_command_;
  std::vector<std::string> remarks_;
  std::map<Call, std::size_t> remarks_taken_;
};

/// The collective that a name such as `all_reduce_perf_8gpu.log` holds; of several, the longest.
std::optional<Collective> collective_in_name(std::string_view text);

}  // namespace collscope
