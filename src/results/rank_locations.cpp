#include "results/rank_locations.hpp"

#include "support/json_file.hpp"
#include "support/units.hpp"

namespace collscope::results {

RankLocations read_whereabouts(const LaunchDirectory& launch, int ranks) {
  return support::read_json_file(launch.metadata(), [=](const std::string& text) {
    const auto json = nlohmann::json::parse(text);
    RankLocations found;
    for (const auto& rank : json.at("ranks")) {
      found.nodes.push_back(rank.at("node"));
      found.hosts.push_back(rank.at("host"));
      found.switch_paths.push_back(rank.at("switch_path").is_null() ? "" : rank["switch_path"]);
    }
    if (std::ssize(found.hosts) != ranks) throw InputError("it is damaged: some ranks are missing");
    if (json.contains("platform")) json["platform"].at("torus").get_to(found.torus_sides);
    std::int64_t nodes = 1;
    for (const int side : found.torus_sides) {
      support::require_within(side, 1, support::max_ranks / nodes);
      nodes *= side;
    }
    return found;
  });
}

}  // namespace collscope::results
