#include "support/host_list.hpp"

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::support {
namespace {

void require_host_limit(std::size_t hosts) {
  if (hosts > max_ranks) throw InputError("the host list has more than 2^20 hosts, the limit");
}

// The inside of one pair of brackets. The lower bound's width pads every number.
std::vector<std::string> numbers_in(std::string_view ranges) {
  constexpr std::size_t most_digits = 15;
  std::vector<std::string> numbers;
  for (const std::string& range : split(ranges, ',')) {
    const std::vector<std::string> ends = split(range, '-');
    const auto is_number = [](const std::string& end) {
      return !end.empty() && end.size() <= most_digits &&
             end.find_first_not_of("0123456789") == std::string::npos;
    };
    if (ends.size() > 2 || !is_number(ends.front()) || !is_number(ends.back()) ||
        std::stoll(ends.front()) > std::stoll(ends.back())) {
      throw InputError(fmt::format("\"{}\" is not a range of hosts; write it as n[1-4,7]", range));
    }
    for (long long n = std::stoll(ends.front()); n <= std::stoll(ends.back()); ++n) {
      numbers.push_back(fmt::format("{:0{}}", n, ends.front().size()));
      require_host_limit(numbers.size());
    }
  }
  return numbers;
}

}  // namespace

std::vector<std::string> expand_host_list(std::string_view text) {
  std::vector<std::string> hosts;
  std::vector<std::string> stems{""};
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() ||
        std::string_view(", \t\r\n").find(text[at]) != std::string_view::npos) {
      if (!stems[0].empty()) hosts.insert(hosts.end(), stems.begin(), stems.end());
      require_host_limit(hosts.size());
      stems = {""};
      continue;
    }
    std::vector<std::string> endings;
    if (text[at] != '[' && text[at] != ']') {
      const std::size_t end = std::min(text.find_first_of("[], \t\r\n", at), text.size());
      endings.emplace_back(text.substr(at, end - at));
      at = end - 1;
    } else {
      const auto close = text.find(']', at);
      if (close == std::string_view::npos || close == at) {
        throw InputError(fmt::format("the brackets of \"{}\" do not match", text));
      }
      endings = numbers_in(text.substr(at + 1, close - at - 1));
      at = close;
    }
    require_host_limit(stems.size() * endings.size());
    if (stems.back().size() + endings.back().size() > 255) {
      throw InputError("a host's name is longer than 255 characters, the limit");
    }
    std::vector<std::string> longer;
    for (const std::string& stem : stems) {
      for (const std::string& ending : endings) longer.push_back(stem + ending);
    }
    stems = std::move(longer);
  }
  return hosts;
}

}  // namespace collscope::support
