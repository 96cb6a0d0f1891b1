// Writing JSON, and reading files that may be damaged.
#pragma once

#include <concepts>
#include <limits>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/text.hpp"

/// The library casts any number to an integer unchecked, which is undefined for 1e308.
template <std::integral Integer>
requires(sizeof(Integer) >= sizeof(int)) struct nlohmann::adl_serializer<Integer> {
  template <class AnyJson>
  static void to_json(AnyJson& json, Integer value) noexcept {
    nlohmann::to_json(json, value);
  }

  template <class AnyJson>
  static void from_json(const AnyJson& json, Integer& value) {
    if (json.is_number()) {
      const auto number = json.is_number_float() ? json.template get<long double>()
                          : json.is_number_unsigned()
                              ? *json.template get_ptr<const std::uint64_t*>() * 1.0L
                              : *json.template get_ptr<const std::int64_t*>() * 1.0L;
      if (number < std::numeric_limits<Integer>::min() ||
          number > std::numeric_limits<Integer>::max()) {
        throw AnyJson::out_of_range::create(406, json.dump() + " is out of range", nullptr);
      }
    }
    nlohmann::from_json(json, value);
  }
};

namespace collscope::support {

using Json = nlohmann::ordered_json;

/// Text from users and libraries need not be UTF-8, and must not stop a result from being saved.
inline std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// Throws InputError if the JSON nests more than 64 deep, because copying and printing a value
/// recurse. Mistakes of syntax are left to the parser that follows.
void require_shallow(std::string_view text);

/// The library's message, without its code.
inline std::string cause_of(const Json::exception& error) {
  const std::string what = error.what();
  return what.substr(what.find(' ') + 1, 200);
}

/// Hands a file's text to `read`. Throws InputError, naming the file, if either fails.
template <class Read>
auto read_json_file(const fs::path& path, Read read) {
  const std::optional<std::string> text = read_file(path);
  if (!text)
    throw InputError(fmt::format("cannot read {}; check its path and permissions", path.string()));
  try {
    return at_place(path.string(), [&] { return read(*text); });
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{} is damaged: {}; restore it, or make it again", path.string(),
                                 cause_of(error)));
  }
}

}  // namespace collscope::support
