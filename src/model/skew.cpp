#include "model/skew.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/random.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {

std::int64_t Skew::delay_of(int rank, int ranks) const {
  if (pattern == Pattern::listed) return std::ranges::count(late_ranks, rank) > 0 ? delay_ns : 0;
  if (pattern == Pattern::linear) return delay_ns * rank / std::max(ranks - 1, 1);
  return static_cast<std::int64_t>(support::below(support::mix(0, rank), delay_ns));
}

Skew parse_skew(std::string_view text) {
  if (support::to_lower(support::trim(text)) == "none" || support::trim(text) == "0") return {};
  const auto colon = text.rfind(':');
  Skew skew{support::parse_time_ns(support::trim(text.substr(colon + 1)))};
  constexpr std::int64_t longest_ns = 10'000'000'000;
  if (skew.delay_ns > longest_ns) throw InputError("a skew is at most 10 s; check its unit");
  const std::string_view who = colon == text.npos ? "random" : support::trim(text.substr(0, colon));
  if (who.find_first_of("0123456789") != 0) {
    skew.pattern = static_cast<Skew::Pattern>(support::parse_choice(who, {"random", "linear"}));
    return skew;
  }
  if (who.find('-') != who.npos) throw InputError("list the ranks as 1,2,3:50us or 1:3:50us");
  skew.pattern = Skew::Pattern::listed;
  for (const std::int64_t rank : support::parse_values(who, support::integer_scale)) {
    support::require_within(rank, 0, support::max_ranks - 1);
    skew.late_ranks.push_back(static_cast<int>(rank));
  }
  return skew;
}

std::string to_string(const Skew& skew) {
  if (skew.delay_ns == 0) return "none";
  const std::string who = skew.pattern == Skew::Pattern::listed
                              ? fmt::format("{}", fmt::join(skew.late_ranks, ","))
                          : skew.pattern == Skew::Pattern::linear ? "linear"
                                                                  : "random";
  return skew.delay_ns % 1000 == 0 ? fmt::format("{}:{}us", who, skew.delay_ns / 1000)
                                   : fmt::format("{}:{}ns", who, skew.delay_ns);
}

}  // namespace collscope
