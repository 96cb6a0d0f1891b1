#include "formats/importers/size_table.hpp"

#include <algorithm>
#include <bit>

namespace collscope::importers {

std::string_view SizeOrder::refusal(Count size, const TableLine& line) {
  // Sizes double, so after other text only a larger power of two can be taken to go on.
  const bool doubles =
      last_ <= 0 ||
      (size % last_ == 0 && std::has_single_bit(static_cast<std::uint64_t>(size / last_)));
  if (size <= last_) {
    has_repeats_ = has_repeats_ || !line.follows_break;
    has_ended_ = true;
  }
  const bool is_aligned = width_ == 0 || width_ == line.text.size();
  if (has_ended_ || (line.follows_break && !doubles) || (line.follows_words && !is_aligned))
    return stray_row;
  last_ = size;
  width_ = line.text.size();
  return {};
}

SizeTable::SizeTable(TableSite site, ImportedLaunch launch, Call call,
                     std::vector<std::string> columns)
    : site_(std::move(site)),
      launch_(std::move(launch)),
      call_(call),
      columns_(std::move(columns)) {}

std::optional<ImportedLaunch> SizeTable::finish() {
  if (!site_.follows_empty_table || !orders_[""].has_repeats()) return std::move(launch_);
  site_.leave_out_rows(mixed_rows, std::ssize(launch_.times));
  return std::nullopt;
}

bool SizeTable::has(std::string_view title) const {
  return std::ranges::count(columns_, title) > 0;
}

std::string_view SizeTable::cell(std::string_view title) const {
  const std::size_t at = std::ranges::find(columns_, title) - columns_.begin();
  return at < std::min(cells_.size(), columns_.size()) ? cells_[at] : "";
}

double SizeTable::time_ns(std::string_view title) const {
  return amount_in(cell(title)).value_or(0) * 1e3;
}

bool SizeTable::admit(const TableLine& line, std::optional<Count> size, bool agrees_with_itself) {
  const std::string_view refusal = !size ? garbled_row
                                   : !agrees_with_itself
                                       ? "its mean is not between its minimum and its maximum"
                                       : orders_[std::string(cell("Group"))].refusal(*size, line);
  if (refusal.empty()) {
    site_.imported.account.see();
  } else {
    site_.leave_out_row(refusal, line.number);
  }
  return refusal.empty();
}

}  // namespace collscope::importers
