#include <collscope/split.hpp>
#include <fmt/format.h>

#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {

Split parse_split(std::string_view text) {
  const std::vector<std::string> words = support::split(text, ':');
  const std::int64_t groups = support::parse_integer(words[0]);
  support::require_within(groups, 1, support::max_ranks);
  Split parsed{static_cast<int>(groups)};
  for (std::size_t i = 1; i < words.size(); ++i) {
    (support::parse_choice(words[i], {"interleaved", "alone"}) == 0 ? parsed.interleaved
                                                                    : parsed.alone) = groups > 1;
  }
  return parsed;
}

std::string to_string(const Split& split) {
  return fmt::format("{}{}{}", split.groups, split.interleaved ? ":interleaved" : "",
                     split.alone ? ":alone" : "");
}

}  // namespace collscope
