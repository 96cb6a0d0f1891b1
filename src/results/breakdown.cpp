#include "results/breakdown.hpp"

#include <algorithm>

#include "support/output_file.hpp"

namespace collscope::results {
namespace {

template <class Launch, class Field>
double median_over(const std::vector<Launch>& launches, Field field) {
  std::vector<double> values;
  values.reserve(launches.size());
  for (const Launch& launch : launches) values.push_back(std::invoke(field, launch));
  return stats::median(std::move(values));
}

std::optional<LinkSpeed> best_link(const std::vector<CallProfile>& launches,
                                   std::optional<LinkSpeed> Links::*link) {
  std::vector<double> latencies;
  std::vector<double> bandwidths;
  for (const CallProfile& launch : launches) {
    if (const std::optional<LinkSpeed>& speed = launch.links.*link) {
      latencies.push_back(speed->latency_ns);
      bandwidths.push_back(speed->bytes_per_ns);
    }
  }
  if (latencies.empty()) return std::nullopt;
  return LinkSpeed{std::ranges::min(latencies), std::ranges::max(bandwidths)};
}

// Those of most launches.
std::vector<SlowPort> usual_slow_ports(const std::vector<CallProfile>& launches) {
  std::map<std::pair<int, bool>, std::vector<double>> slowdowns;
  for (const CallProfile& launch : launches) {
    for (const SlowPort& port : launch.links.slow_ports)
      slowdowns[{port.rank, port.is_inward}].push_back(port.slowdown);
  }
  std::vector<SlowPort> ports;
  for (const auto& [port, values] : slowdowns) {
    if (2 * values.size() > launches.size())
      ports.push_back({port.first, port.second, stats::median(values)});
  }
  return ports;
}

// A schedule has the same stages in every launch, unless its placement changed.
RankProfile median_rank(const std::vector<const RankProfile*>& launches) {
  RankProfile merged = *launches.front();
  merged.arrival_ns = median_over(launches, &RankProfile::arrival_ns);
  merged.off_cpu_ns = median_over(launches, &RankProfile::off_cpu_ns);
  for (Stage& stage : merged.stages) {
    const auto is_same = [&](const Stage& other) { return is_same_stage(other, stage); };
    stage.time_ns = median_over(launches, [&](const RankProfile* launch) {
      const std::vector<Stage>& stages = launch->stages;
      const auto same = std::ranges::find_if(stages, is_same);
      return same != stages.end() ? same->time_ns : 0.0;
    });
  }
  // Medians taken stage by stage do not add up, so they only divide the median of the sums.
  const double sum_ns = total_ns(merged.stages);
  const double whole_ns =
      median_over(launches, [](const RankProfile* it) { return total_ns(it->stages); });
  for (Stage& stage : merged.stages) stage.time_ns *= sum_ns > 0 ? whole_ns / sum_ns : 0;
  return merged;
}

}  // namespace

std::optional<Breakdown> read_breakdown(const RunDirectory& run, const Case& which,
                                        const CaseHistory& known) {
  std::vector<CallProfile> launches;
  std::vector<std::tuple<double, std::size_t, int>> by_length;
  for (const auto& [round, record] : known.rounds) {
    if (!record.profile || known.status != Status::ok) continue;
    if (auto profile = read_profile(run, *record.profile, which.call.world_ranks())) {
      by_length.emplace_back(profile->traced_ns, launches.size(), record.profile->launch);
      launches.push_back(std::move(*profile));
    }
  }
  if (launches.empty()) return std::nullopt;
  std::ranges::sort(by_length);
  const auto [traced_ns, position, number] = by_length[(by_length.size() - 1) / 2];
  Breakdown breakdown;
  breakdown.launch = number;
  breakdown.timeline_launch = std::get<int>(
      *std::ranges::find(by_length, 0U, [](const auto& it) { return std::get<1>(it); }));
  breakdown.profile = {median_over(launches, &CallProfile::untraced_ns),
                       median_over(launches, &CallProfile::traced_ns),
                       median_over(launches, &CallProfile::clock_error_ns),
                       {best_link(launches, &Links::within_node),
                        best_link(launches, &Links::between_nodes), usual_slow_ports(launches)}};
  breakdown.overhead = median_over(launches, [](const CallProfile& launch) {
    return launch.untraced_ns > 0 ? launch.traced_ns / launch.untraced_ns - 1 : 0;
  });
  std::map<int, std::vector<const RankProfile*>> by_rank;
  for (const CallProfile& launch : launches) {
    for (const RankProfile& rank : launch.ranks) by_rank[rank.rank].push_back(&rank);
  }
  // A rank that stood out in only a few launches was not slow in the typical one.
  for (const auto& [rank, of_launches] : by_rank) {
    if (2 * of_launches.size() > launches.size())
      breakdown.profile.ranks.push_back(median_rank(of_launches));
  }
  breakdown.typical = std::move(launches[position]);
  return breakdown;
}

std::vector<Stage> without_steps(const std::vector<Stage>& stages) {
  std::vector<Stage> sums;
  for (const Stage& stage : stages) {
    auto sum = std::ranges::find_if(sums, [&](const Stage& s) {
      return s.phase == stage.phase && s.activity == stage.activity;
    });
    if (sum == sums.end()) sum = sums.insert(sum, {stage.phase, 0, 0, stage.activity});
    sum->bytes += stage.bytes;
    sum->time_ns += stage.time_ns;
  }
  return sums;
}

double total_ns(const std::vector<Stage>& stages) {
  double sum_ns = 0;
  for (const Stage& stage : stages) sum_ns += stage.time_ns;
  return sum_ns;
}

Table phases_table(bool with_steps) {
  Table table = case_table({"rank", "phase", "activity", "median_us", "arrival_us", "overhead"});
  if (with_steps) table.columns.insert(table.columns.end(), {"step", "last_step", "step_bytes"});
  return table;
}

void add_phase_rows(Table& table, const Row& row, const Breakdown& breakdown) {
  const bool with_steps = table.columns.back() == "step_bytes";
  const std::vector<Cell> which = case_cells(row);
  for (const RankProfile& rank : breakdown.profile.ranks) {
    for (const Stage& stage : with_steps ? rank.stages : without_steps(rank.stages)) {
      std::vector<Cell>& cells = table.rows.emplace_back(which);
      cells.insert(cells.end(),
                   {Count{rank.rank}, stage.phase, std::string(name_of(stage.activity)),
                    stage.time_ns / 1e3, rank.arrival_ns / 1e3, breakdown.overhead});
      if (with_steps)
        cells.insert(cells.end(), {Count{stage.step}, Count{stage.last_step}, stage.bytes});
    }
  }
}

void write_phases_csv(const RunDirectory& run, const Summary& summary) {
  const History history = read_history(run, run.read_manifest());
  Table table = phases_table(false);
  std::string text = render(table, Format::csv);
  for (std::size_t id = 0; id < summary.rows.size(); ++id) {
    const Row& row = summary.rows[id];
    if (const auto breakdown = read_breakdown(run, row.which, history.cases[id])) {
      add_phase_rows(table, row, *breakdown);
    }
    for (const std::vector<Cell>& cells : std::exchange(table.rows, {})) text += csv_line(cells);
  }
  support::refresh_file(run.phases(), case_csv_start, text);
}

}  // namespace collscope::results
