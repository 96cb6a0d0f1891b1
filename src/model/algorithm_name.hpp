// The syntax `NAME:key=value:key=value`.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace collscope {

struct AlgorithmName {
  std::string base;
  /// A value keeps its own colons and commas, so that it can be a range or a list.
  std::map<std::string, std::string> parameters;
};

inline std::string without_parameters(std::string_view name) {
  return std::string(name.substr(0, name.find(':')));
}

/// Throws InputError.
AlgorithmName parse_algorithm_name(std::string_view text);

}  // namespace collscope
