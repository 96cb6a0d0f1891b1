#include "formats/parsing/nccl_origin.hpp"

#include <algorithm>

#include "formats/parsing/words.hpp"

namespace collscope {

NcclOrigin last_nccl_origin(std::string_view text) {
  const std::size_t bracket = text.rfind('[');
  if (bracket == std::string_view::npos) return {};
  const std::string_view device = text.substr(bracket + 1, text.find(']', bracket) - bracket - 1);
  text = text.substr(0, bracket);
  const auto last = std::find_if_not(text.rbegin(), text.rend(), is_nccl_separator);
  NcclOrigin origin{
      .word = {std::find_if(last, text.rend(), is_nccl_separator).base(), last.base()},
      .device = static_cast<int>(integer_in(device, 1 << 20))};
  std::string_view ids = origin.word;
  std::string_view number;
  // The thread's number comes last, and the process's before it.
  for (int i = 0; i < 2; ++i) {
    const std::size_t colon = ids.rfind(':');
    if (colon == std::string_view::npos) return origin;
    number = ids.substr(colon + 1);
    if (integer_in(number, std::int64_t{1} << 32U) < 0) return origin;
    ids = ids.substr(0, colon);
  }
  const auto before_host = std::find_if_not(ids.rbegin(), ids.rend(), [](char c) {
    return is_letter(c) || is_digit(c) || c == '.' || c == '-' || c == '_';
  });
  origin.host = {before_host.base(), ids.end()};
  origin.pid = number;
  return origin;
}

}  // namespace collscope
