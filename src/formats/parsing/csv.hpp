// CSV as spreadsheets and scripts write it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;  // NOLINT(readability-identifier-naming): the name is libcsv's

namespace collscope {

class CsvReader {
 public:
  using Cells = std::vector<std::string>;

  /// The header is the first of the opening lines that `is_header` accepts, in lower case and split
  /// at commas, semicolons or tabs; titles above it are skipped. The text has `\n` for line ends,
  /// and must outlive the reader.
  CsvReader(std::string_view text, const std::function<bool(const Cells&)>& is_header);

  /// Empty if none was found.
  const Cells& header() const { return header_; }
  std::optional<std::size_t> column(std::string_view name) const;
  /// Reads the next row that is not blank, with its cells trimmed. False at the end.
  bool next(Cells& row);
  /// Where that row starts, from 1.
  int line() const { return row_line_; }

 private:
  void read_row(Cells& row);

  std::string_view text_;
  std::size_t at_ = 0;
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  int line_ = 1;
  int row_line_ = 0;
  Cells header_;
};

}  // namespace collscope
