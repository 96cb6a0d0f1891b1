#include "plan/shared_launches.hpp"

#include <algorithm>
#include <set>

namespace collscope::plan {

void SharedLaunches::add(const Catalogue::Entry& entry, Mode mode) {
  if (entry.launch_group.empty() || launch_of_.contains({&entry, mode})) return;
  const auto disturbs = [&](const Member& member) {
    const Catalogue::Entry& other = *member.first;
    return other.launch_group != entry.launch_group || other.collective == entry.collective ||
           std::ranges::count(other.building_blocks, entry.collective) > 0 ||
           std::ranges::count(entry.building_blocks, other.collective) > 0;
  };
  auto launch = std::ranges::find_if(launches_, [&](const std::vector<Member>& members) {
    return std::ranges::none_of(members, disturbs);
  });
  if (launch == launches_.end()) launch = launches_.emplace(launch);
  launch->emplace_back(&entry, mode);
  launch_of_[{&entry, mode}] = launch - launches_.begin();
}

std::vector<std::string> SharedLaunches::environment_of(const Catalogue::Entry& entry,
                                                        Mode mode) const {
  const auto found = launch_of_.find({&entry, mode});
  if (found == launch_of_.end()) return entry.environment_for(mode);
  std::set<std::string> variables;
  for (const auto& [member, its_mode] : launches_[found->second]) {
    const std::vector<std::string>& own = member->environment_for(its_mode);
    variables.insert(own.begin(), own.end());
  }
  return {variables.begin(), variables.end()};
}

}  // namespace collscope::plan
