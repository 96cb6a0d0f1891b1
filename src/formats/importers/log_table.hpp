// How the reader of a log and the readers of each tool's tables divide the work. The first finds
// headers and prefixes, and keeps the account. The others know what one tool prints.
#pragma once

#include <cmath>
#include <memory>

#include "formats/importers/import_result.hpp"
#include "formats/importers/log_context.hpp"

namespace collscope::importers {

/// A line that a table is offered.
struct TableLine {
  /// Without the table's prefix.
  std::string_view text;
  int number = 0;
  /// It is the log's last line, has no line end, and is narrower than the row before it.
  bool is_cut_short = false;
  /// A blank line or other text has come since the table's last row.
  bool follows_break = false;
  /// Some of that was words.
  bool follows_words = false;
};

/// Where a table stands, and what stands above it.
struct TableSite {
  const SourceFile& file;
  ImportResult& imported;
  int line = 0;
  Preamble preamble{};
  /// The header or banner before this one had no rows, as where several programs print at once.
  bool follows_empty_table = false;

  std::string place() const { return place_in(file.path, line); }
  /// Counts one row as seen and left out.
  void leave_out_row(std::string_view reason, int row_line) const;
  /// Counts rows that were seen as left out.
  void leave_out_rows(std::string_view reason, std::int64_t rows) const;
};

class LogTable {
 public:
  enum class Part : std::uint8_t { none, row, footer };

  virtual ~LogTable() = default;
  /// Says what part of the table the line is. Each row must be entered in the account as seen.
  virtual Part read(const TableLine& line) = 0;
  /// Returns whether the table had a use for this message of NCCL.
  virtual bool read_message(std::string_view /*message*/) { return false; }
  /// Nothing if the table is left out. Throws InputError where a flag must settle what it is.
  virtual std::optional<ImportedLaunch> finish() = 0;
};

class LogTool {
 public:
  enum class Line : std::uint8_t { foreign, own, banner };

  virtual ~LogTool() = default;
  /// Where the titles start, if the line is a header of this tool.
  virtual std::optional<std::size_t> header_in(std::string_view line) const = 0;
  /// The same for a row that can be understood without a header.
  virtual std::optional<std::size_t> first_row_in(std::string_view /*line*/) const {
    return std::nullopt;
  }
  /// Takes a line outside its tables, prefix and all. A banner ends the table before it.
  virtual Line read(std::string_view line) = 0;
  virtual void read_message(std::string_view /*message*/) {}
  /// `first` starts where `header_in` or `first_row_in` said.
  virtual std::unique_ptr<LogTable> open(std::string_view first, TableSite site) = 0;
  /// Warns of output that ends early.
  virtual void end_log(const SourceFile& /*file*/, ImportResult& /*imported*/) {}
};

std::unique_ptr<LogTool> osu_tool();
std::unique_ptr<LogTool> imb_tool();
std::unique_ptr<LogTool> nccl_tests_tool();

/// A table that is not imported, whose rows are counted with that reason.
std::unique_ptr<LogTable> left_out_table(std::string reason, TableSite site);

inline constexpr std::string_view garbled_row =
    "truncated, garbled, or with other cells than its header names";
inline constexpr std::string_view stray_row =
    "not under a header of its own, so it may be another run's; import such rows as a file of "
    "their own";
inline constexpr std::string_view mixed_rows =
    "the rows of several runs are mixed, as in a diff, or where each process takes itself for rank "
    "0";

/// Two decimals of a percentage, without the noise of a binary fraction.
inline double share_of_percent(double percent) {
  return std::round(percent * 100) / 1e4;
}

/// The reason for a table of a point-to-point benchmark that is none of ours.
std::string other_pattern(std::string_view benchmark);

}  // namespace collscope::importers
