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

Call among_pairs(Call call, int ranks) {
  call.ranks = 2;
  call.split.groups *= std::max(ranks / 2, 1);
  call.split.interleaved = ranks > 3;
  return call;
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

double SizeTable::message_time_ns(std::string_view messages, std::string_view megabytes) const {
  const double size =
      has(messages) ? 1e6 : amount_in(cell(has("Size") ? "Size" : "bytes")).value_or(0);
  const double rate = amount_in(cell(has(messages) ? messages : megabytes)).value_or(0);
  return rate > 0 ? 1e3 * size * call_.split.groups / rate : 0;
}

bool SizeTable::admit_rate(const TableLine& line, std::optional<Count> size, double message_ns) {
  if (!size || message_ns > 0) return admit(line, size, true);
  site_.leave_out_row("its bandwidth is printed as 0, which gives no time", line.number);
  return false;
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
