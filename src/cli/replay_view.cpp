#include "cli/replay_view.hpp"

#include <algorithm>
#include <climits>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "results/ratio_text.hpp"
#include "stats/verdict.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

// For one step. A kind's times are means over all ranks, so that they add up to the step's.
struct StepCost {
  double time_ns = 0;
  double exposed_ns = 0;
  std::set<std::string> algorithms{};
};

// The step, or the calls of one shape in all groups of one name.
struct ReplayLine {
  const CallKind* kind = nullptr;
  double calls = 0;
  /// By default, and tuned.
  std::array<StepCost, 2> costs{};
  bool is_extrapolated = false;
};

std::string call_name(Collective collective, bool is_message) {
  return is_message ? "send" : std::string(name_of(collective));
}

std::vector<double> step_times_ns(const std::vector<ReplayOutcome>& launches, int steps) {
  std::vector<double> times(launches.size());
  std::ranges::transform(launches, times.begin(),
                         [&](const ReplayOutcome& it) { return it.total_ns / steps; });
  return times;
}

// The step comes first, and then the calls by their exposed time.
std::vector<ReplayLine> lines_of(const ReplayReport& report) {
  const double shares = 1.0 * report.header.ranks * report.header.steps;
  std::map<std::tuple<std::string, Collective, bool, int, Count>, std::size_t> positions;
  std::vector<ReplayLine> lines(1);
  for (int id = 0; id < std::ssize(report.script.kinds); ++id) {
    const CallKind& kind = report.script.kinds[id];
    const auto [entry, is_new] =
        positions.try_emplace({kind.group_name, kind.call.collective, kind.is_message,
                               kind.call.ranks, kind.call.bytes()},
                              lines.size());
    if (is_new) lines.push_back({&kind});
    for (ReplayLine* line : {lines.data(), &lines[entry->second]}) {
      line->calls += static_cast<double>(report.launches.plain[0].costs[id].calls) / shares;
      line->is_extrapolated = line->is_extrapolated || report.extrapolated.contains(id);
      for (const std::size_t side : {0U, 1U}) {
        const std::vector<ReplayOutcome>& launches =
            side == 0 ? report.launches.plain : report.launches.tuned;
        if (launches.empty()) continue;
        const auto median_of = [&](std::int64_t KindCost::*field) {
          std::vector<double> values(launches.size());
          std::ranges::transform(launches, values.begin(), [&](const ReplayOutcome& it) {
            return static_cast<double>(it.costs[id].*field);
          });
          return median(values) / shares;
        };
        StepCost& cost = line->costs.at(side);
        cost.time_ns += median_of(&KindCost::time_ns);
        cost.exposed_ns += median_of(&KindCost::exposed_ns);
        if (line->kind != nullptr) cost.algorithms.insert(launches[0].algorithms[id]);
      }
    }
  }
  lines[0].costs[0].time_ns = median(step_times_ns(report.launches.plain, report.header.steps));
  if (!report.launches.tuned.empty())
    lines[0].costs[1].time_ns = median(step_times_ns(report.launches.tuned, report.header.steps));
  std::stable_sort(lines.begin() + 1, lines.end(), [](const ReplayLine& a, const ReplayLine& b) {
    return std::pair(a.costs[0].exposed_ns, a.costs[0].time_ns) >
           std::pair(b.costs[0].exposed_ns, b.costs[0].time_ns);
  });
  return lines;
}

std::optional<Comparison> gain_of(const ReplayLaunches& launches) {
  std::vector<double> gains;
  for (std::size_t i = 0; i < launches.tuned.size(); ++i) {
    gains.push_back(std::max(launches.plain[i].total_ns, 1.0) /
                    std::max(launches.tuned[i].total_ns, 1.0));
  }
  return gains.empty() ? std::nullopt : std::optional(compare_pairs(gains));
}

const char* method_of(const ReplayReport& report) {
  return report.is_estimated ? "estimated" : report.is_simulated ? "simulated" : "live";
}

Table replay_records(const ReplayReport& report, const std::vector<ReplayLine>& lines) {
  Table table{{"scope", "collective", "group", "ranks", "bytes", "calls", "default_us",
               "default_exposed_us", "tuned_us", "tuned_exposed_us", "algorithm", "speedup",
               "ci_low", "ci_high", "method", "simulated", "extrapolated", "source"}};
  const std::optional<Comparison> gain = gain_of(report.launches);
  for (const auto& [kind, calls, costs, is_extrapolated] : lines) {
    std::vector<Cell>& row = table.rows.emplace_back(
        kind == nullptr
            ? std::vector<Cell>{"step", {}, {}, Count{report.header.ranks}, {}}
            : std::vector<Cell>{"call", call_name(kind->call.collective, kind->is_message),
                                kind->group_name, Count{kind->call.ranks}, kind->call.bytes()});
    row.insert(row.end(), {calls, costs[0].time_ns / 1e3, costs[0].exposed_ns / 1e3});
    if (gain) {
      row.insert(
          row.end(),
          {costs[1].time_ns / 1e3, costs[1].exposed_ns / 1e3,
           fmt::format("{}", fmt::join(costs[1].algorithms, "|")),
           kind == nullptr ? gain->speedup : costs[0].time_ns / std::max(costs[1].time_ns, 1e-3)});
      if (kind == nullptr && gain->interval)
        row.insert(row.end(), {gain->interval->low, gain->interval->high});
    }
    row.resize(table.columns.size() - 4);
    row.insert(row.end(),
               {method_of(report), report.is_simulated, is_extrapolated, report.header.source});
  }
  return table;
}

std::string step_section(const ReplayReport& report, const ReplayLine& step) {
  Table table{{"", "step", "95% interval", "exposed communication", "speed-up"}};
  const std::optional<Comparison> gain = gain_of(report.launches);
  for (std::size_t side = 0; side < (gain ? 2 : 1); ++side) {
    std::vector<double> times = step_times_ns(
        side == 0 ? report.launches.plain : report.launches.tuned, report.header.steps);
    std::ranges::sort(times);
    const std::optional<Interval> interval = median_interval(times);
    const StepCost& cost = step.costs.at(side);
    table.rows.push_back(
        {side == 0 ? "default" : "tuned", format_time(cost.time_ns),
         interval ? format_time(interval->low) + " to " + format_time(interval->high) : "",
         fmt::format("{} ({:.0f}%)", format_time(cost.exposed_ns),
                     100 * cost.exposed_ns / std::max(cost.time_ns, 1.0)),
         ""});
  }
  if (gain) table.rows[1].back() = format_speedup(gain->speedup, gain->interval);
  table.drop_blank_columns();
  return render(table, Format::text);
}

std::string call_section(std::span<const ReplayLine> lines, bool is_tuned) {
  Table table{{"call", "group", "ranks", "size", "calls", "time", "exposed", "tuned time",
               "tuned exposed", "by", ""}};
  for (const auto& [kind, calls, costs, is_extrapolated] : lines) {
    table.rows.push_back(
        {call_name(kind->call.collective, kind->is_message), kind->group_name,
         Count{kind->call.ranks}, format_rough_size(static_cast<double>(kind->call.bytes())),
         fmt::format("{:.5g}", calls), format_time(costs[0].time_ns),
         format_time(costs[0].exposed_ns), is_tuned ? format_time(costs[1].time_ns) : "",
         is_tuned ? format_time(costs[1].exposed_ns) : "",
         fmt::format("{}", fmt::join(costs[1].algorithms, ", ")),
         is_extrapolated ? "EXTRAPOLATED" : ""});
  }
  table.drop_blank_columns();
  return "\nThe calls that matter most, for one step and the mean rank:\n" +
         render(table, Format::text);
}

std::string title_of(const WorkloadHeader& header) {
  return fmt::format("{} ({}){}{}", header.name, header.is_recorded() ? "recorded" : header.source,
                     header.ranks > 0 ? ", " + plural(header.ranks, "rank") : "",
                     header.steps > 1 ? ", " + plural(header.steps, "step") : "");
}

// In text they follow the tables; otherwise they go to standard error.
std::string notes_of(const std::vector<std::string>& notes, Format format) {
  if (format == Format::text)
    return notes.empty() ? "" : fmt::format("\n{}.\n", fmt::join(notes, ".\n"));
  for (const std::string& note : notes) spdlog::info("{}", note);
  return "";
}

}  // namespace

std::string render(const ReplayReport& report, Display display) {
  const std::vector<ReplayLine> lines = lines_of(report);
  std::vector<std::string> notes = report.notes;
  if (lines[0].is_extrapolated)
    notes.emplace_back("EXTRAPOLATED: some calls lie beyond what the run measured");
  if (report.is_simulated) notes.emplace_back("SIMULATED: the times are a model's");
  notes.insert(notes.end(), report.header.notes.begin(), report.header.notes.end());
  if (display.format != Format::text)
    return render(replay_records(report, lines), display.format) + notes_of(notes, display.format);
  const std::size_t shown =
      std::min<std::size_t>(lines.size() - 1, display.all ? lines.size() : 10);
  return fmt::format(
      "{}: {}, on {}\n\n{}{}{}", title_of(report.header), method_of(report), report.library,
      step_section(report, lines[0]),
      shown == 0 ? ""
                 : call_section(std::span(lines).subspan(1, shown), !report.launches.tuned.empty()),
      notes_of(notes, display.format));
}

std::string summarise_workload(const WorkloadOptions& options, Format format) {
  // Calls that cannot be replayed come last, and those without a size stay apart from the others.
  using Key = std::tuple<int, std::string, std::string, int, bool>;
  std::map<Key, std::map<int, CallTotal>> by_rank;
  const SourceWorkload source =
      read_workload_sources(options, [&](const RankSection& section, const Event& event) {
        if (event.is_wait()) return;
        const RankGroup& group = section.groups[event.group];
        by_rank[{static_cast<int>(event.collective), call_name(event.collective, event.is_message),
                 group.name, group.size(), true}][section.rank]
            .add(event.bytes, event.time_ns);
      });
  for (const auto& [rank, listed] : source.listed) {
    for (const ListedCalls& it : listed)
      by_rank[{INT_MAX, it.name, it.group, it.ranks, it.has_bytes}][rank] = it.total;
  }
  Table table{{"collective", "group", "ranks", "calls", "bytes", "traced_us"}};
  for (const auto& [key, totals] : by_rank) {
    const auto& [order, name, group, ranks, has_bytes] = key;
    const CallTotal& total = std::ranges::max_element(totals, {}, [](const auto& it) {
                               return it.second.calls;
                             })->second;
    table.rows.push_back(
        {name, group, ranks > 0 ? Cell{Count{ranks}} : Cell{}, total.calls,
         has_bytes ? Cell{total.bytes} : Cell{},
         total.time_ns > 0 ? Cell{static_cast<double>(total.time_ns) / 1e3} : Cell{}});
  }
  if (format != Format::text) return render(table, format) + notes_of(source.notes(), format);
  table.drop_blank_columns();
  return fmt::format(
      "{}: the calls of the rank that makes most, with the bytes of the whole vector\n\n{}{}",
      title_of(source.workload.header), render(table, format), notes_of(source.notes(), format));
}

}  // namespace collscope
