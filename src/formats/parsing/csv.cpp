#include "formats/parsing/csv.hpp"

#include <csv.h>

#include <algorithm>
#include <new>

#include "support/text.hpp"

namespace collscope {
namespace {

// What the parser's callbacks fill.
struct CsvRow {
  CsvReader::Cells& cells;
  bool is_whole = false;

  static void add_cell(void* text, std::size_t size, void* row) {
    static_cast<CsvRow*>(row)->cells.emplace_back(
        support::trim({static_cast<const char*>(text), size}));
  }
  static void end(int /*line_end*/, void* row) { static_cast<CsvRow*>(row)->is_whole = true; }
};

}  // namespace

CsvReader::CsvReader(std::string_view text, const std::function<bool(const Cells&)>& is_header)
    : text_(text), parser_(new csv_parser, [](csv_parser* parser) {
        csv_free(parser);
        delete parser;
      }) {
  csv_init(parser_.get(), CSV_REPALL_NL);
  constexpr int most_title_lines = 50;
  std::size_t start = 0;
  for (int line = 1; line <= most_title_lines && start < text.size(); ++line) {
    for (const char separator : {',', ';', '\t'}) {
      csv_set_delim(parser_.get(), separator);
      at_ = start;
      line_ = line;
      read_row(header_);
      for (std::string& name : header_) name = support::to_lower(name);
      if (is_header(header_)) return;
    }
    start = std::min(text.find('\n', start), text.size()) + 1;
  }
  header_.clear();
  at_ = text.size();
}

std::optional<std::size_t> CsvReader::column(std::string_view name) const {
  const auto found = std::ranges::find(header_, name);
  if (found == header_.end()) return std::nullopt;
  return found - header_.begin();
}

bool CsvReader::next(Cells& row) {
  while (at_ < text_.size()) {
    read_row(row);
    if (!std::ranges::all_of(row, &std::string::empty)) return true;
  }
  return false;
}

// The parser is given one line at a time, since it does not count them.
void CsvReader::read_row(Cells& row) {
  row_line_ = line_;
  row.clear();
  CsvRow parsed{row};
  csv_parser* parser = parser_.get();
  for (; !parsed.is_whole && at_ < text_.size(); ++line_) {
    const std::size_t size = std::min(text_.find('\n', at_), text_.size() - 1) + 1 - at_;
    // The buffer doubles, or a stray quote in a large file would take quadratic time.
    csv_set_blk_size(parser, size + csv_get_buffer_size(parser));
    if (csv_parse(parser, &text_[at_], size, CsvRow::add_cell, CsvRow::end, &parsed) < size)
      throw std::bad_alloc();
    at_ += size;
  }
  if (!parsed.is_whole) csv_fini(parser, CsvRow::add_cell, CsvRow::end, &parsed);
}

}  // namespace collscope
