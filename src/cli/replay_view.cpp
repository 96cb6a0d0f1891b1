#include <algorithm>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "cli/views.hpp"
#include "results/ratio_text.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::cli {
namespace {

using replay::ReplayLine;

std::string call_name(const workload::CallKind& kind) {
  return kind.is_message ? "send" : std::string(name_of(kind.call.collective));
}

const char* method_of(const replay::ReplayReport& report) {
  return report.is_estimated ? "estimated" : report.is_simulated ? "simulated" : "live";
}

Table replay_records(const replay::ReplayReport& report, const std::vector<ReplayLine>& lines) {
  Table table{{"scope", "collective", "group", "ranks", "bytes", "calls", "default_us",
               "default_exposed_us", "tuned_us", "tuned_exposed_us", "algorithm", "speedup",
               "ci_low", "ci_high", "method", "simulated", "extrapolated", "source"}};
  const std::optional<stats::Comparison> gain = report.launches.gain();
  for (const auto& [kind, calls, costs, is_extrapolated] : lines) {
    std::vector<Cell>& row = table.rows.emplace_back(
        kind == nullptr ? std::vector<Cell>{"step", {}, {}, Count{report.header.ranks}, {}}
                        : std::vector<Cell>{"call", call_name(*kind), kind->group_name,
                                            Count{kind->call.ranks}, kind->call.bytes()});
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

std::string step_section(const replay::ReplayReport& report, const ReplayLine& step) {
  Table table{{"", "step", "95% interval", "exposed communication", "speed-up"}};
  const std::optional<stats::Comparison> gain = report.launches.gain();
  for (std::size_t side = 0; side < (gain ? 2 : 1); ++side) {
    const replay::StepCost& cost = step.costs.at(side);
    const std::optional<stats::Interval>& interval = cost.interval_ns;
    table.rows.push_back(
        {side == 0 ? "default" : "tuned", format_time(cost.time_ns),
         interval ? format_time(interval->low) + " to " + format_time(interval->high) : "",
         fmt::format("{} ({:.0f}%)", format_time(cost.exposed_ns),
                     100 * cost.exposed_ns / std::max(cost.time_ns, 1.0)),
         ""});
  }
  if (gain) table.rows[1].back() = results::format_speedup(gain->speedup, gain->interval);
  return render_compact(table);
}

std::string call_section(std::span<const ReplayLine> lines, bool is_tuned) {
  Table table{{"call", "group", "ranks", "size", "calls", "time", "exposed", "tuned time",
               "tuned exposed", "by", ""}};
  for (const auto& [kind, calls, costs, is_extrapolated] : lines) {
    table.rows.push_back({call_name(*kind), kind->group_name, Count{kind->call.ranks},
                          rough_size(kind->call.bytes()), fmt::format("{:.5g}", calls),
                          format_time(costs[0].time_ns), format_time(costs[0].exposed_ns),
                          is_tuned ? format_time(costs[1].time_ns) : "",
                          is_tuned ? format_time(costs[1].exposed_ns) : "",
                          fmt::format("{}", fmt::join(costs[1].algorithms, ", ")),
                          is_extrapolated ? "EXTRAPOLATED" : ""});
  }
  return "\nThe calls that matter most, for one step and the mean rank:\n" + render_compact(table);
}

std::string title_of(const workload::WorkloadHeader& header) {
  return fmt::format("{} ({}){}{}", header.name, header.is_recorded() ? "recorded" : header.source,
                     header.ranks > 0 ? ", " + support::plural(header.ranks, "rank") : "",
                     header.steps > 1 ? ", " + support::plural(header.steps, "step") : "");
}

// In text they follow the tables; otherwise they go to standard error.
std::string notes_of(const std::vector<std::string>& notes, Format format) {
  if (format == Format::text)
    return notes.empty() ? "" : fmt::format("\n{}.\n", fmt::join(notes, ".\n"));
  for (const std::string& note : notes) spdlog::info("{}", note);
  return "";
}

}  // namespace

std::string render(const replay::ReplayReport& report, results::Display display) {
  const std::vector<ReplayLine> lines = report.lines();
  std::vector<std::string> notes = report.notes;
  if (lines[0].is_extrapolated)
    notes.emplace_back("EXTRAPOLATED: some calls lie beyond what the run measured");
  if (report.is_simulated) notes.emplace_back("SIMULATED: the times are a model's");
  notes.insert(notes.end(), report.header.notes.begin(), report.header.notes.end());
  if (!display.is_text())
    return render(replay_records(report, lines), display.format) + notes_of(notes, display.format);
  const std::size_t shown =
      std::min<std::size_t>(lines.size() - 1, display.all ? lines.size() : 10);
  // A simulator's name ends in "(simulated)", which only an estimate's heading does not say
  // already.
  const std::string library = report.library.substr(
      0, report.is_estimated ? std::string::npos : report.library.find(" (simulated)"));
  return fmt::format(
      "{}: {}, on {}\n\n{}{}{}", title_of(report.header), method_of(report), library,
      step_section(report, lines[0]),
      shown == 0 ? ""
                 : call_section(std::span(lines).subspan(1, shown), !report.launches.tuned.empty()),
      notes_of(notes, display.format));
}

std::string render(const traces::CallSummary& summary, Format format) {
  const bool is_text = format == Format::text;
  Table table{
      {"collective", "group", "ranks", "calls", "bytes", is_text ? "traced time" : "traced_us"}};
  for (const auto& [name, group, ranks, has_bytes, total] : summary.calls) {
    const auto time_ns = static_cast<double>(total.time_ns);
    const Cell bytes = is_text ? rough_size(total.bytes) : Cell{total.bytes};
    const Cell time = is_text ? format_time(time_ns) : Cell{time_ns / 1e3};
    table.rows.push_back({name, group, cell_if(ranks > 0, Count{ranks}), total.calls,
                          cell_if(has_bytes, bytes), cell_if(time_ns > 0, time)});
  }
  const std::string notes = notes_of(summary.source.notes(), format);
  if (!is_text) return render(table, format);
  return fmt::format(
      "{}: the calls of the rank that makes most, with the bytes of the whole vector\n\n{}{}",
      title_of(summary.source.workload.header), render_compact(table), notes);
}

}  // namespace collscope::cli
