#include "model/catalogue.hpp"

#include <algorithm>

#include "model/algorithm_name.hpp"

namespace collscope {

const Catalogue::Entry* Catalogue::find(Collective collective, std::string_view name) const {
  const std::string base = without_parameters(name);
  const auto found = std::ranges::find_if(entries, [&](const Entry& entry) {
    return entry.collective == collective && entry.name == base;
  });
  return found == entries.end() ? nullptr : &*found;
}

bool Catalogue::varies_within_launch(const std::string& setting) const {
  const auto variable = variables.find(setting);
  return variable != variables.end() && variable->second.scope != Scope::process;
}

}  // namespace collscope
