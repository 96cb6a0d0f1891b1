// What the text between a log's tables says about them: commands, variables and headings.
#pragma once

#include <deque>

#include "formats/importers/log_command.hpp"

namespace collscope::importers {

/// What stands above one table.
struct Preamble {
  /// Its program is empty where there is none.
  LoggedCommand command{};
  /// Several commands, or one in a loop, stand above, so tables below need not repeat each other.
  bool has_several_commands = false;
  /// What lines anywhere above in the file have set.
  Variables setup{};
  /// The last line since the table before that ends in a colon or is a heading of Markdown.
  std::string heading{};
};

/// Whether the line is a heading or a command, below which rows are not those of the table above.
bool opens_section(std::string_view line);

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
  void choose_command(const std::vector<std::string>& lines, std::vector<std::string> remarks);

  std::deque<std::string> lines_;
  std::optional<std::size_t> lines_before_banner_;
  Variables setup_;
  LoggedCommand command_;
  bool has_several_commands_ = false;
  std::vector<std::string> remarks_with_command_;
  std::vector<std::string> remarks_;
  std::map<Call, std::size_t> remarks_taken_;
};

}  // namespace collscope::importers
