#include "fabric/test_spec.hpp"

#include <algorithm>

#include "support/units.hpp"

namespace collscope::fabric {

std::string to_json(const TestSpec& spec) {
  support::Json baseline = support::Json::array();
  for (const auto& [bandwidth_gbs, latency_us] : spec.baseline)
    baseline.push_back({{"bandwidth_gbs", bandwidth_gbs}, {"latency_us", latency_us}});
  return support::to_text({{"format", fabric_format_version},
                           {"created", spec.created},
                           {"library", spec.library},
                           {"library_version", spec.library_version},
                           {"environment", spec.environment},
                           {"site", spec.site},
                           {"quick", spec.is_quick},
                           {"message_bytes", spec.message_bytes},
                           {"iterations", spec.iterations},
                           {"threshold", spec.threshold},
                           {"timeout_ns", spec.timeout_ns},
                           {"seed", spec.seed},
                           {"floor_gbs", spec.floor_gbs},
                           {"baseline_source", spec.baseline_source},
                           {"baseline", baseline},
                           {"nodes", spec.nodes},
                           {"hosts", spec.hosts},
                           {"switches", spec.switches}},
                          1);
}

TestSpec parse_test_spec(const std::string& text) {
  support::require_shallow(text);
  const support::Json json = support::Json::parse(text);
  support::require_format(json.at("format"), fabric_format_version);
  TestSpec spec{.nodes = json.at("nodes"),
                .hosts = json.at("hosts"),
                .switches = json.at("switches"),
                .is_quick = json.at("quick"),
                .message_bytes = json.at("message_bytes"),
                .iterations = json.at("iterations"),
                .threshold = json.at("threshold"),
                .timeout_ns = json.at("timeout_ns"),
                .seed = json.at("seed"),
                .floor_gbs = json.at("floor_gbs"),
                .baseline_source = json.at("baseline_source"),
                .created = json.at("created"),
                .library = json.at("library"),
                .library_version = json.at("library_version"),
                .environment = json.at("environment"),
                .site = json.at("site")};
  for (const support::Json& it : json.at("baseline"))
    spec.baseline.push_back({it.at("bandwidth_gbs"), it.at("latency_us")});
  support::require_within(spec.nodes, 2, support::max_ranks);
  const auto fits = [&](const auto& list) {
    return list.empty() || std::ssize(list) == spec.nodes;
  };
  if (!fits(spec.hosts) || !fits(spec.switches) || spec.threshold <= 0 || spec.iterations < 1 ||
      std::ranges::count(spec.switches, topology::Path{}) > 0) {
    throw InputError("it is damaged; restore it, or start a new test");
  }
  return spec;
}

}  // namespace collscope::fabric
