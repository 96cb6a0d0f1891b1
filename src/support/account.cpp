#include "support/account.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.hpp"

namespace collscope::support {

void Account::leave_out(std::string_view reason, std::string_view place, std::int64_t count) {
  if (count <= 0) return;
  // Reasons may quote a file, so a damaged one could give a new reason on each of its lines.
  constexpr std::size_t most_reasons = 40;
  auto known = std::ranges::find(omissions_, reason, &Omission::reason);
  if (known == omissions_.end() && omissions_.size() >= most_reasons) {
    reason = "further reasons, which reading fewer files at once will show";
    known = std::ranges::find(omissions_, reason, &Omission::reason);
  }
  if (known == omissions_.end()) {
    omissions_.push_back({std::string(reason), std::string(place), count});
  } else {
    known->count += count;
  }
}

void Account::merge(const Account& other) {
  seen_ += other.used_ + other.left_out();
  used_ += other.used_;
  for (const Omission& it : other.omissions_) leave_out(it.reason, it.first_place, it.count);
}

std::int64_t Account::explained() const {
  std::int64_t count = 0;
  for (const Omission& omission : omissions_) count += omission.count;
  return count;
}

std::int64_t Account::left_out() const {
  return std::max(seen_ - used_, explained());
}

std::vector<std::string> Account::lines() const {
  std::vector<std::string> lines{
      fmt::format("used {} of {}", used_, plural(used_ + left_out(), unit_))};
  for (const auto& [reason, place, count] : omissions_) {
    lines.push_back(fmt::format("left out {}: {}", plural(count, unit_), reason));
    if (!place.empty()) lines.back() += fmt::format(" ({}{})", count > 1 ? "first at " : "", place);
  }
  if (const std::int64_t rest = left_out() - explained(); rest > 0) {
    lines.push_back(fmt::format("left out {}: not understood", plural(rest, unit_)));
  }
  return lines;
}

}  // namespace collscope::support
