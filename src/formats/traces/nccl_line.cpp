#include "formats/traces/nccl_line.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <span>
#include <utility>

#include "support/units.hpp"

namespace collscope {
namespace {

using Words = std::span<const std::string_view>;

// Bytes beyond ASCII part words too, which takes care of no-break spaces.
std::vector<std::string_view> words_in(std::string_view line) {
  const auto is_blank = [](unsigned char c) { return c <= ' ' || c >= 0x7f; };
  std::vector<std::string_view> words;
  words.reserve(32);
  for (auto at = line.begin(); (at = std::find_if_not(at, line.end(), is_blank)) != line.end();) {
    const auto start = std::exchange(at, std::find_if(at, line.end(), is_blank));
    words.emplace_back(start, at);
  }
  return words;
}

// -1 unless the word is a number up to `most`.
Count number_in(std::string_view word, Count most = max_ranks) {
  Count number = -1;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc{} && end == word.data() + word.size() && number >= 0 && number <= most
             ? number
             : -1;
}

// Of the words before `NCCL INFO`.
NcclOrigin origin_in(Words words) {
  NcclOrigin origin;
  if (words.empty() || !words.back().ends_with(']')) return origin;
  const std::string_view device = words.back().substr(words.back().rfind('[') + 1);
  origin.device = static_cast<int>(number_in(device.substr(0, device.size() - 1)));
  if (words.size() < 2) return origin;
  std::string_view ids = words[words.size() - 2];
  std::string_view number;
  // The thread's number comes last, and the process's before it.
  for (int i = 0; i < 2; ++i) {
    const std::size_t colon = ids.rfind(':');
    if (colon == std::string::npos ||
        number_in(number = ids.substr(colon + 1), Count{1} << 32U) < 0)
      return origin;
    ids = ids.substr(0, colon);
  }
  const auto before_host = std::find_if(ids.rbegin(), ids.rend(), [](unsigned char c) {
    return std::isalnum(c) == 0 && c != '.' && c != '-' && c != '_';
  });
  origin.host = {before_host.base(), ids.end()};
  origin.pid = number;
  return origin;
}

// Of the line to which the word at `at` belongs, if `NCCL INFO` stands at most `reach` words
// before.
NcclOrigin origin_before(Words words, std::size_t at, std::size_t reach) {
  for (std::size_t back = 1; back <= reach && back < at; ++back) {
    if (words[at - back] == "INFO" && words[at - back - 1].ends_with("CCL"))
      return origin_in(words.first(at - back - 1));
  }
  return {};
}

// The words start at `opCount`. Every field must come in its turn, so that the end of one torn line
// cannot complete the start of another.
std::optional<NcclCallLine> call_in(Words words) {
  std::size_t at = 0;
  bool is_whole = true;
  const auto field = [&](std::string_view key) {
    is_whole = is_whole && at + 1 < words.size() && words[at] == key;
    return is_whole ? words[(at += 2) - 1] : std::string_view();
  };
  const auto small_field = [&](std::string_view key) {
    return static_cast<int>(number_in(field(key), INT32_MAX));
  };
  NcclCallLine call;
  field("opCount");
  const std::string_view input = field("sendbuff");
  call.in_place = field("recvbuff") == input;
  // RCCL has a third buffer, for a bias.
  if (at < words.size() && words[at] == "acc") field("acc");
  call.count = number_in(field("count"), Count{1} << 40U);
  call.datatype = small_field("datatype");
  call.op = small_field("op");
  call.root = small_field("root");
  call.comm = field("comm");
  if (!is_whole || at == words.size() ||
      std::min<Count>({call.count, call.datatype, call.op, call.root}) < 0)
    return std::nullopt;
  if (words[at] == "stream") return call;
  const std::size_t end = words[at].find(']');
  if (!words[at].starts_with("[nranks=") || end == std::string::npos) return std::nullopt;
  call.ranks = static_cast<int>(number_in(words[at].substr(8, end - 8)));
  return call.ranks > 0 ? std::optional(call) : std::nullopt;
}

}  // namespace

NcclLine parse_nccl_line(std::string_view line) {
  NcclLine parsed;
  if (line.find("opCount") == std::string::npos && line.find("cudaDev") == std::string::npos)
    return parsed;
  const std::vector<std::string_view> all = words_in(line);
  const Words words(all);
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i] == "opCount" && words[i - 1].ends_with(':') && i > 1 &&
        words[i - 2].ends_with("INFO")) {
      std::optional<NcclCallLine> call = call_in(words.subspan(i));
      if (!call) continue;
      call->operation = words[i - 1].substr(0, words[i - 1].size() - 1);
      call->origin = origin_before(words, i, 2);
      parsed.calls.push_back(*call);
    } else if (words[i] == "comm" && i + 7 < words.size() && words[i + 2] == "rank" &&
               words[i + 4] == "nranks" && words[i + 6] == "cudaDev" &&
               number_in(words[i + 5]) > 0) {
      parsed.inits.push_back({origin_before(words, i, 4), words[i + 1],
                              static_cast<int>(number_in(words[i + 5])),
                              static_cast<int>(number_in(words[i + 7]))});
    }
  }
  return parsed;
}

Count nccl_calls_seen(std::string_view line) {
  Count most = 0;
  for (const std::string_view part : {"opCount", "sendbuff", "recvbuff", "[nranks="}) {
    Count count = 0;
    for (std::size_t at = 0; (at = line.find(part, at)) != std::string::npos; ++at) ++count;
    most = std::max(most, count);
  }
  return most;
}

}  // namespace collscope
