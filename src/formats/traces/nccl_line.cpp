#include "formats/traces/nccl_line.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "formats/parsing/words.hpp"
#include "support/units.hpp"

namespace collscope::traces {
namespace {

// Of the line that holds the word at `at`, if `NCCL INFO` stands at most `reach` words before.
NcclOrigin origin_before(const Words& words, std::size_t at, std::size_t reach) {
  for (std::size_t back = 1; back <= reach && back < at; ++back) {
    const std::size_t mark = at - back - 1;
    if (words[mark + 1] != "INFO" || !words[mark].ends_with("CCL")) continue;
    // An origin further back would be another message's.
    if (mark == 0 || !words[mark - 1].ends_with(']')) break;
    return last_nccl_origin(
        {words[mark - std::min<std::size_t>(mark, 2)].begin(), words[mark - 1].end()});
  }
  return {};
}

// The words start at `opCount`. Every field must come in its turn, so that the end of one torn line
// cannot complete the start of another.
std::optional<NcclCallLine> call_in(std::span<const std::string_view> words) {
  std::size_t at = 0;
  bool is_whole = true;
  const auto field = [&](std::string_view key) {
    is_whole = is_whole && at + 1 < words.size() && words[at] == key;
    return is_whole ? words[(at += 2) - 1] : std::string_view();
  };
  const auto small_field = [&](std::string_view key) {
    return static_cast<int>(integer_in(field(key), INT32_MAX));
  };
  NcclCallLine call;
  field("opCount");
  const std::string_view input = field("sendbuff");
  call.in_place = field("recvbuff") == input;
  // RCCL has a third buffer, for a bias.
  if (at < words.size() && words[at] == "acc") field("acc");
  call.count = integer_in(field("count"), Count{1} << 40U);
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
  call.ranks = static_cast<int>(integer_in(words[at].substr(8, end - 8), support::max_ranks));
  return call.ranks > 0 ? std::optional(call) : std::nullopt;
}

}  // namespace

NcclLine parse_nccl_line(std::string_view line) {
  NcclLine parsed;
  if (!contains(line, "opCount") && !contains(line, "cudaDev")) return parsed;
  const Words words = split_words(line, is_nccl_separator);
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i] == "opCount" && words[i - 1].ends_with(':') && i > 1 &&
        words[i - 2].ends_with("INFO")) {
      std::optional<NcclCallLine> call = call_in(std::span(words).subspan(i));
      if (!call) continue;
      call->operation = words[i - 1].substr(0, words[i - 1].size() - 1);
      call->origin = origin_before(words, i, 2);
      parsed.calls.push_back(*call);
    } else if (words[i] == "comm" && i + 7 < words.size() && words[i + 2] == "rank" &&
               words[i + 4] == "nranks" && words[i + 6] == "cudaDev" &&
               integer_in(words[i + 5], support::max_ranks) > 0) {
      parsed.inits.push_back({origin_before(words, i, 4), words[i + 1],
                              static_cast<int>(integer_in(words[i + 5], support::max_ranks)),
                              static_cast<int>(integer_in(words[i + 7], support::max_ranks))});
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

}  // namespace collscope::traces
