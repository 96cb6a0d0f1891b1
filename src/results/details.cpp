#include "results/details.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/ranges.h>

#include "support/json_file.hpp"
#include "support/text.hpp"

namespace collscope::results {
namespace {

double to_tenths(double time_ns) {
  return std::round(time_ns * 10) / 10;
}

support::Json stages_to_json(const std::vector<Stage>& stages, std::vector<std::string>& phases) {
  support::Json all = support::Json::array();
  for (const Stage& stage : stages) {
    const auto phase = std::ranges::find(phases, stage.phase) - phases.begin();
    if (phase == std::ssize(phases)) phases.push_back(stage.phase);
    all.push_back({phase, stage.step, stage.last_step, static_cast<int>(stage.activity),
                   stage.bytes, to_tenths(stage.time_ns)});
  }
  return all;
}

std::vector<Stage> stages_from_json(const support::Json& all, const support::Json& phases) {
  std::vector<Stage> stages;
  for (const support::Json& stage : all) {
    const auto activity = std::min(stage.at(3).get<std::size_t>(), activity_names.size() - 1);
    stages.push_back({phases.at(stage.at(0).get<std::size_t>()), stage.at(1), stage.at(2),
                      static_cast<Activity>(activity), stage.at(4), stage.at(5)});
  }
  return stages;
}

support::Json link_to_json(const std::optional<LinkSpeed>& link) {
  return link ? support::Json{{"latency_ns", link->latency_ns}, {"gbs", link->bytes_per_ns}}
              : support::Json();
}

std::optional<LinkSpeed> link_from_json(const support::Json& link) {
  if (link.is_null()) return std::nullopt;
  return LinkSpeed{link.at("latency_ns"), link.at("gbs")};
}

support::Json ports_to_json(const std::vector<SlowPort>& ports) {
  support::Json json = support::Json::array();
  for (const auto& [rank, is_inward, slowdown] : ports)
    json.push_back({{"rank", rank}, {"inward", is_inward}, {"slowdown", slowdown}});
  return json;
}

std::string line_with_ranks(const support::Json& head, const std::vector<std::string>& ranks) {
  const std::string text = support::to_text(head);
  return fmt::format("{},\"ranks\":[{}]}}\n", text.substr(0, text.rfind('}')),
                     fmt::join(ranks, ","));
}

template <class Read>
auto read_detail(const RunDirectory& run, const DetailPlace& place, int ranks, Read read)
    -> std::optional<decltype(read(support::Json()))> {
  // A damaged index may give an offset at which a read would fail.
  if (place.offset_bytes > std::int64_t{1} << 56U) return std::nullopt;
  try {
    const support::Json json = support::Json::parse(
        support::read_file(run.launch(place.launch).details(), place.offset_bytes, place.bytes)
            .value_or(""));
    if (json.at("ranks").empty() || json.value("of_ranks", std::ssize(json["ranks"])) != ranks)
      return std::nullopt;
    return read(json);
  } catch (const MachineError&) {
    throw;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace

RankDelays delays_of(const RankProfile& rank) {
  double work_ns = 0;
  for (const Stage& stage : rank.stages) {
    if (stage.activity != Activity::communication) work_ns += stage.time_ns;
  }
  return {rank.arrival_ns, work_ns, rank.off_cpu_ns};
}

std::vector<int> sample_of_ranks(const std::vector<RankDelays>& all) {
  constexpr int evenly_spread = 64;
  constexpr int worst_of_each_kind = 8;
  const int stride = static_cast<int>(all.size()) / evenly_spread;
  std::set<int> sample;
  // The offset keeps the stride from always meeting the same place within a node.
  for (int i = 0; i < evenly_spread; ++i) sample.insert(i * stride + i % stride);
  std::vector<int> ranks(all.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  for (std::size_t kind = 0; kind < RankDelays().size(); ++kind) {
    const auto worst = ranks.begin() + worst_of_each_kind;
    std::ranges::nth_element(ranks, worst, std::greater{},
                             [&](int rank) { return all[rank].at(kind); });
    sample.insert(ranks.begin(), worst);
  }
  return {sample.begin(), sample.end()};
}

std::string to_text(const RankProfile& rank) {
  std::vector<std::string> phases;
  support::Json json{{"rank", rank.rank},
                     {"arrival_ns", to_tenths(rank.arrival_ns)},
                     {"off_cpu_ns", to_tenths(rank.off_cpu_ns)},
                     {"stages", stages_to_json(rank.stages, phases)},
                     {"timeline_start_ns", rank.timeline_start_ns},
                     {"timeline", stages_to_json(rank.timeline, phases)}};
  json["phases"] = phases;
  return std::string(support::trim(support::to_text(json)));
}

// Runs of peers that get the same keep an alltoall as short as a butterfly.
std::string to_text(const std::vector<Flow>& flows) {
  support::Json runs = support::Json::array();
  for (std::size_t first = 0, end = 0; first < flows.size(); first = end) {
    Flow next = flows[first];
    for (end = first; end < flows.size() && flows[end] == next; ++next.to) ++end;
    runs.push_back({flows[first].to, end - first, next.bytes, next.messages});
  }
  return runs.dump();
}

std::string profile_line(int case_id, const CallProfile& profile, std::vector<std::string> ranks) {
  const std::size_t all_ranks = ranks.size();
  std::erase(ranks, "");
  return line_with_ranks({{"profile", case_id},
                          {"of_ranks", all_ranks},
                          {"untraced_ns", profile.untraced_ns},
                          {"traced_ns", profile.traced_ns},
                          {"clock_error_ns", profile.clock_error_ns},
                          {"within_node", link_to_json(profile.links.within_node)},
                          {"between_nodes", link_to_json(profile.links.between_nodes)},
                          {"slow_ports", ports_to_json(profile.links.slow_ports)}},
                         ranks);
}

std::string traffic_line(int case_id, const std::vector<std::string>& ranks) {
  return line_with_ranks({{"traffic", case_id}}, ranks);
}

std::optional<CallProfile> read_profile(const RunDirectory& run, const DetailPlace& place,
                                        int ranks) {
  return read_detail(run, place, ranks, [=](const support::Json& json) {
    CallProfile profile{
        json.at("untraced_ns"),
        json.at("traced_ns"),
        json.at("clock_error_ns"),
        {link_from_json(json.at("within_node")), link_from_json(json.at("between_nodes"))}};
    for (const support::Json& port : json.value("slow_ports", support::Json::array())) {
      const int rank = port.at("rank");
      if (rank < 0 || rank >= ranks) throw InputError("a rank is out of range");
      profile.links.slow_ports.push_back({rank, port.at("inward"), port.at("slowdown")});
    }
    for (const support::Json& rank : json.at("ranks")) {
      const int next = profile.ranks.empty() ? 0 : profile.ranks.back().rank + 1;
      const int number = rank.value("rank", next);
      if (number < next || number >= ranks) throw InputError("a rank is out of order");
      profile.ranks.push_back({rank.at("arrival_ns"), rank.at("off_cpu_ns"),
                               stages_from_json(rank.at("stages"), rank.at("phases")),
                               stages_from_json(rank.at("timeline"), rank.at("phases")),
                               rank.at("timeline_start_ns"), number});
    }
    return profile;
  });
}

std::optional<std::vector<Flow>> read_flows(const RunDirectory& run, const DetailPlace& place,
                                            int ranks) {
  return read_detail(run, place, ranks, [=](const support::Json& json) {
    std::vector<Flow> flows;
    for (int from = 0; from < ranks; ++from) {
      for (const support::Json& peers : json.at("ranks").at(from)) {
        const int first = peers.at(0);
        const int count = peers.at(1);
        if (first < 0 || count > ranks - first) throw InputError("a peer is out of range");
        for (int to = first; to < first + count; ++to) {
          flows.push_back({from, to, peers.at(2), peers.at(3)});
        }
      }
    }
    return flows;
  });
}

}  // namespace collscope::results
