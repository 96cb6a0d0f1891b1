// One pass over a log. Each line is a header, a row, a tool's other output, or the text around
// them, and a line that looks like data and is none of these is counted as left out.
#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "formats/importers/log_prefix.hpp"
#include "formats/importers/log_table.hpp"
#include "support/text.hpp"

namespace collscope::importers {
namespace {

// Open MPI tags each piece of a line that arrives by itself, so a prefix may recur inside a row.
std::string without_recurrences(std::string_view text, std::string_view prefix) {
  prefix = support::trim(prefix);
  std::string kept;
  for (std::size_t at = 0; prefix.size() > 4 && (at = text.find(prefix)) < text.size();) {
    kept.append(text.substr(0, at));
    text.remove_prefix(at + prefix.size());
  }
  return kept.append(text);
}

// A header's first two titles come again only where a second header follows on the line.
bool is_side_by_side(std::string_view header) {
  const Words titles = words_of(header);
  if (titles.size() < 4) return false;
  const auto again =
      std::search(titles.begin() + 2, titles.end(), titles.begin(), titles.begin() + 2);
  return again != titles.end() && !count_in(titles[0]);
}

class LogReader {
 public:
  LogReader(const SourceFile& file, ImportResult& imported) : file_(file), imported_(imported) {}

  bool read() {
    const auto header_prefix = [&](std::string_view line) -> std::optional<std::string_view> {
      for (const auto& tool : tools_) {
        if (const auto start = tool->header_in(line)) return prefix_of(line, *start);
      }
      return std::nullopt;
    };
    LogLines line({});
    for (const LogStream& stream : streams_of(file_.text, header_prefix)) {
      stream_ = stream.name;
      for (const LogPart& part : stream.parts) {
        for (line.go_to(part); line.next();) read_line(line);
      }
    }
    end_table();
    for (const auto& tool : tools_) tool->end_log(file_, imported_);
    if (is_recognised_) imported_.account.merge(strays_);
    return is_recognised_;
  }

 private:
  // The `#` that makes a header a comment is not on the rows.
  static std::string_view prefix_of(std::string_view line, std::size_t start) {
    const std::string_view prefix = line.substr(0, start);
    return without_suffix(prefix.substr(0, prefix.find_last_not_of(blanks) + 1), "#");
  }

  void read_line(const LogLines& line) {
    const std::string_view message = line.nccl_message();
    if (!message.empty() && !(table_ && table_->read_message(message))) {
      for (const auto& tool : tools_) tool->read_message(message);
    }
    if (line.text().empty()) {
      follows_break_ = follows_break_ || message.empty();
    } else if (!read_header(line) && !read_row(line) && !read_tools_line(line) &&
               !read_first_row(line)) {
      read_other(line);
    }
  }

  bool read_header(const LogLines& line) {
    return std::ranges::any_of(tools_, [&](const auto& tool) {
      const std::optional<std::size_t> start = tool->header_in(line.text());
      if (start) begin_table(*tool, line, *start);
      if (start) row_width_ = line.text().size() - prefix_.size();
      return start.has_value();
    });
  }

  // Rows that follow a table may be any run's, but rows that follow only a banner are its own.
  bool read_first_row(const LogLines& line) {
    return !follows_table_ && std::ranges::any_of(tools_, [&](const auto& tool) {
      const std::optional<std::size_t> start = tool->first_row_in(line.text());
      if (start) begin_table(*tool, line, *start);
      return start && read_row(line);
    });
  }

  bool read_row(const LogLines& line) {
    if (!table_) return false;
    const std::string text =
        without_recurrences(after_prefix(line.text(), prefix_).value_or(line.text()), prefix_);
    // Rows have a fixed width, unless a web page has collapsed their blanks.
    const bool is_cut_short = !line.source().ends_with('\n') && text.size() < row_width_ &&
                              (contains(text, "  ") || words_of(text).size() < 2);
    // Nothing then shows that figures after other words are the same table's.
    if (has_rows_ && follows_words_ && !contains(text, "  ") && looks_like_data(text)) return false;
    const LogTable::Part part =
        table_->read({text, line.number(), is_cut_short, follows_break_, follows_words_});
    if (part == LogTable::Part::none) return false;
    if (part == LogTable::Part::footer) end_table();
    context_.drop_lines();
    row_width_ = text.size();
    has_rows_ = true;
    follows_break_ = follows_words_ = false;
    return true;
  }

  bool read_tools_line(const LogLines& line) {
    return std::ranges::any_of(tools_, [&](const auto& tool) {
      const LogTool::Line kind = tool->read(line.text());
      if (kind != LogTool::Line::banner) return kind == LogTool::Line::own;
      end_table();
      context_.mark_banner();
      is_recognised_ = true;
      follows_table_ = false;
      return true;
    });
  }

  void read_other(const LogLines& line) {
    follows_break_ = true;
    if (!looks_like_data(line.text())) {
      const std::string_view text = after_prefix(line.text(), prefix_).value_or(line.text());
      if (table_ && has_rows_ && opens_section(text)) end_table();
      follows_words_ = follows_words_ || std::ranges::any_of(text, is_letter);
      return context_.add(line.text());
    }
    const bool is_row = std::ranges::any_of(
        tools_, [&](const auto& tool) { return tool->first_row_in(line.text()).has_value(); });
    strays_.leave_out(is_row ? stray_row : "numbers that are no row of a known table",
                      place_in(file_.path, line.number()));
  }

  void begin_table(LogTool& tool, const LogLines& line, std::size_t start) {
    end_table();
    prefix_ = prefix_of(line.text(), start);
    preamble_ = context_.begin_table(prefix_);
    table_stream_ = stream_;
    table_line_ = line.number();
    const TableSite site{file_, imported_, line.number(), preamble_, !has_rows_};
    const std::string_view header = line.text().substr(start);
    table_ = is_side_by_side(header)
                 ? left_out_table("two tables stand side by side; put one below the other", site)
                 : tool.open(header, site);
    is_recognised_ = follows_table_ = true;
    has_rows_ = follows_break_ = follows_words_ = false;
    row_width_ = 0;
  }

  void end_table() {
    if (!table_) return;
    std::optional<ImportedLaunch> launch = std::exchange(table_, nullptr)->finish();
    if (!has_rows_)
      imported_.warn(file_.path, fmt::format("the table at line {} has no rows", table_line_));
    if (!launch || launch->times.empty()) return;
    launch->line = table_line_;
    launch->environment.insert(preamble_.command.variables.begin(),
                               preamble_.command.variables.end());
    Surroundings& around = launch->surroundings;
    around = {preamble_.setup, preamble_.heading, context_.take_remarks(launch->times.front().call),
              table_stream_};
    if (!preamble_.command.launch.empty()) around.setup["launch"] = preamble_.command.launch;
    if (preamble_.has_several_commands)
      around.remarks.push_back(fmt::format("The table at line {}", table_line_));
    imported_.add(std::move(*launch), file_);
  }

  const SourceFile& file_;
  ImportResult& imported_;
  std::array<std::unique_ptr<LogTool>, 3> tools_{nccl_tests_tool(), osu_tool(), imb_tool()};
  LogContext context_;
  // These count only if the file turns out to be a tool's.
  support::Account strays_{"row"};
  std::string stream_;
  bool is_recognised_ = false;
  bool follows_table_ = false;
  bool follows_break_ = false;
  bool follows_words_ = false;

  // Of the table being read, or the last one.
  std::unique_ptr<LogTable> table_;
  std::string prefix_;
  Preamble preamble_;
  std::string table_stream_;
  int table_line_ = 0;
  bool has_rows_ = true;
  std::size_t row_width_ = 0;
};

}  // namespace

bool read_log(const SourceFile& file, ImportResult& imported) {
  return LogReader(file, imported).read();
}

}  // namespace collscope::importers
