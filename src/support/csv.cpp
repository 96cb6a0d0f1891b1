#include "support/csv.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace collscope {

CsvReader::CsvReader(std::string_view text, const std::function<bool(const Cells&)>& is_header)
    : text_(text) {
  constexpr int most_title_lines = 50;
  std::size_t start = 0;
  for (int line = 1; line <= most_title_lines && start < text.size(); ++line) {
    for (const char separator : {',', ';', '\t'}) {
      separator_ = separator;
      at_ = start;
      line_ = line;
      read_row(header_);
      for (std::string& name : header_) name = to_lower(name);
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

void CsvReader::read_row(Cells& row) {
  row_line_ = line_;
  row.clear();
  row.emplace_back();
  bool is_quoted = false;
  for (; at_ < text_.size() && (is_quoted || text_[at_] != '\n'); ++at_) {
    const char c = text_[at_];
    line_ += c == '\n' ? 1 : 0;
    if (c == '"' && is_quoted && text_.substr(at_ + 1).starts_with('"')) {
      row.back() += text_[++at_];
    } else if (c == '"' && (is_quoted || trim(row.back()).empty())) {
      is_quoted = !is_quoted;
    } else if (c == separator_ && !is_quoted) {
      row.emplace_back();
    } else {
      row.back() += c;
    }
  }
  ++at_;
  ++line_;
  for (std::string& cell : row) {
    if (const std::string_view bare = trim(cell); bare.size() < cell.size()) {
      cell = std::string(bare);
    }
  }
}

}  // namespace collscope
