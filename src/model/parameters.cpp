#include <collscope/error.hpp>
#include <collscope/parameters.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

std::string spell(const Parameter& parameter, const std::vector<Count>& values) {
  if (values.empty()) return "auto";
  if (parameter.kind != Parameter::Kind::size || values[0] == 0) {
    return fmt::format("{}", fmt::join(values, "x"));
  }
  std::string size = support::format_size(values[0]);
  std::erase(size, ' ');
  return size;
}

std::vector<Count> read(const Parameter& parameter, const std::string& text) {
  std::vector<Count> values;
  if (parameter.kind == Parameter::Kind::size) {
    values.push_back(support::parse_size_bytes(text));
  } else if (parameter.kind == Parameter::Kind::integer) {
    values.push_back(support::parse_integer(text));
  } else if (support::to_lower(text) != "auto") {
    for (const std::string& side : support::split(support::to_lower(text), 'x')) {
      values.push_back(support::parse_integer(side));
    }
  }
  for (const Count value : values) {
    if (value < parameter.least || value > parameter.most) {
      throw InputError(fmt::format("{} is out of range; it must be from {} to {}", value,
                                   spell(parameter, {parameter.least}),
                                   spell(parameter, {parameter.most})));
    }
  }
  return values;
}

}  // namespace

Parameter segment_parameter(const std::string& default_value) {
  return {"segment", Parameter::Kind::size, default_value, "longest message; 0 for no limit"};
}

Parameter radix_parameter(int default_value, int least) {
  return {"radix", Parameter::Kind::integer, std::to_string(default_value), "branching factor",
          least,   support::max_ranks};
}

Parameter window_parameter(int default_value) {
  return {"window", Parameter::Kind::integer, std::to_string(default_value), "peers at a time",
          1,        support::max_ranks};
}

Arguments::Arguments(const std::vector<Parameter>& declared,
                     const std::map<std::string, std::string>& given) {
  std::vector<std::string> names;
  for (const Parameter& parameter : declared) {
    names.push_back(parameter.name);
    const auto entry = given.find(parameter.name);
    const bool is_given = entry != given.end();
    values_[parameter.name] = support::at_place("parameter " + parameter.name, [&] {
      return read(parameter, is_given ? entry->second : parameter.default_value);
    });
    if (is_given) {
      suffix_ += fmt::format(":{}={}", parameter.name, spell(parameter, values_[parameter.name]));
    }
  }
  for (const auto& [name, value] : given) {
    if (has(name)) continue;
    throw InputError(
        fmt::format("unknown parameter \"{}\"; {}", name,
                    names.empty() ? "this algorithm has none" : support::suggest(name, names)));
  }
}

}  // namespace collscope
