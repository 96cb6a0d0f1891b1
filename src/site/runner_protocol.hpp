// What the runner prints for `collscope`, which links no MPI. Each answer is one line of JSON,
// among any that the library prints itself; the parsers give nothing if it is not there.
#pragma once

#include <optional>

#include "model/applied_setting.hpp"
#include "model/catalogue.hpp"

namespace collscope::site {

std::string to_json(const Catalogue& catalogue);
std::optional<Catalogue> parse_catalogue(const std::string& output);

/// What a launch found when it started.
struct Probe {
  int ranks = 0;
  /// The processors of each rank.
  std::vector<std::string> bindings{};
  /// Of the variables that it was asked about.
  std::map<std::string, ReadBack> read_back{};
};

std::string to_json(const Probe& probe);
std::optional<Probe> parse_probe(const std::string& output);

}  // namespace collscope::site
