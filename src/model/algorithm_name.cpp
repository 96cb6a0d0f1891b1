#include "model/algorithm_name.hpp"

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/text.hpp"

namespace collscope {

AlgorithmName parse_algorithm_name(std::string_view text) {
  // A library's path may hold colons of its own.
  const auto extension =
      text.find(".xml") != std::string::npos ? text.rfind(".xml") : text.rfind(".so:");
  const auto base_end = text.ends_with(".so")
                            ? std::string_view::npos
                            : text.find(':', extension != std::string_view::npos ? extension : 0);
  AlgorithmName name{std::string(support::trim(text.substr(0, base_end))), {}};
  if (base_end == std::string_view::npos) return name;
  std::string* value = nullptr;
  for (const std::string& piece : support::split(text.substr(base_end + 1), ':')) {
    const auto equals = piece.find('=');
    if (equals == std::string::npos) {
      if (value == nullptr) {
        throw InputError(fmt::format("\"{}\" is not a parameter; write NAME:key=value", piece));
      }
      *value += ":" + piece;
      continue;
    }
    const std::string key = support::to_lower(support::trim(piece.substr(0, equals)));
    const auto [entry, is_new] =
        name.parameters.try_emplace(key, support::trim(piece.substr(equals + 1)));
    if (!is_new) {
      throw InputError(
          fmt::format("parameter {0} is given twice; to sweep it, write {0}=A,B", key));
    }
    value = &entry->second;
  }
  return name;
}

}  // namespace collscope
