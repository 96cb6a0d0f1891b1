#include "model/variable.hpp"

#include <vector>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {

std::optional<std::string> Variable::expected_reading(const std::string& value) const {
  if (type == Type::text) return value;
  // Sets of flags and hexadecimal numbers are the library's to judge.
  if (type == Type::opaque || value.starts_with("0x")) return std::nullopt;
  if (!choices.empty() && value.find(',') != std::string::npos) return std::nullopt;

  std::vector<std::string> names;
  for (const auto& [number, name] : choices) {
    if (support::to_lower(name) == support::to_lower(value)) return std::to_string(number);
    names.push_back(name);
  }
  const std::map<std::string, const char*> switches{{"true", "1"},  {"yes", "1"}, {"on", "1"},
                                                    {"false", "0"}, {"no", "0"},  {"off", "0"}};
  if (switches.contains(support::to_lower(value))) return switches.at(support::to_lower(value));
  try {
    return std::to_string(value.starts_with('-') ? -support::parse_size_bytes(value.substr(1))
                                                 : support::parse_size_bytes(value));
  } catch (const InputError&) {
    throw InputError(fmt::format("the library does not take \"{}\"; {}", value,
                                 names.empty() ? "give a whole number, such as 8192 or 8K"
                                               : support::suggest(value, names)));
  }
}

}  // namespace collscope
