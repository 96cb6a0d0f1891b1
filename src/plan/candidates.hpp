// Everything that a pattern can name, and the values that its parameters can take.
#pragma once

#include <map>

#include "plan/selection.hpp"

namespace collscope::plan {

struct CatalogueEntry {
  Selected selected;
  std::vector<Parameter> parameters;
  bool only_by_name = false;
};

/// Other executors and hierarchies would swamp a wildcard, so the pattern must have their sign.
std::vector<CatalogueEntry> all_candidates(const Catalogue& catalogue, std::string_view pattern);

/// One for each candidate and combination of the values, which are lists or ranges. Throws
/// InputError.
std::vector<Selected> sweep_parameters(const std::vector<CatalogueEntry>& candidates,
                                       const std::map<std::string, std::string>& given);

}  // namespace collscope::plan
