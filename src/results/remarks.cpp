#include "results/remarks.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "model/algorithm_id.hpp"
#include "model/helper_ranks.hpp"
#include "model/nccl_names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::results {
namespace {

using Sentences = std::vector<std::string>;

std::string reason_of(const Row& row) {
  // Of the cases with a time, only those that fell back are exceptions.
  return row.estimate ? "the library ran " + row.observed.algorithm : row.reason;
}

Sentences exceptions_of(const Summary& summary, bool (*applies)(const Row&)) {
  std::map<std::tuple<Collective, std::string, Status, std::string>, std::vector<const Row*>>
      groups;
  for (const Row& row : summary.rows) {
    if (!applies(row)) continue;
    // No two failures have the same words.
    groups[{row.which.call.collective, row.which.algorithm, row.status,
            is_failure(row.status) ? row.library : reason_of(row)}]
        .push_back(&row);
  }
  const bool with_library = summary.has_several_libraries();
  Sentences lines;
  for (const auto& [key, rows] : groups) {
    const Row& first = *rows.front();
    const std::string configuration = configuration_of(first, with_library);
    lines.push_back(fmt::format(
        "{}{} ({}{}{}): {}",
        is_failure(first.status) ? fmt::format("{} ", name_of(first.status)) : "",
        first.which.algorithm, describe(first.which.call),
        configuration.empty() ? "" : ", " + configuration,
        rows.size() > 1 ? fmt::format("; and {} more", rows.size() - 1) : "", reason_of(first)));
  }
  return lines;
}

void add_method(const Summary& summary, Sentences& caveats) {
  const Method& method = summary.method;
  const bool has_caches = !std::ranges::all_of(summary.rows, &Row::simulated);
  if (method.cache == Cache::cold && has_caches) caveats.emplace_back("Caches were cold.");
  if (method.cache == Cache::written && has_caches)
    caveats.emplace_back("Inputs were written before each call.");
  if (method.skew.delay_ns > 0) {
    caveats.push_back(fmt::format("Starts were skewed ({}), and the times include the wait.",
                                  to_string(method.skew)));
  }
  Estimate all;
  double error_ns = 0;
  for (const Row& row : summary.rows) {
    if (!row.estimate || !row.estimate->clock_error_ns || row.simulated) continue;
    all.samples += row.estimate->samples;
    all.late_starts += row.estimate->late_starts;
    error_ns = std::max(error_ns, *row.estimate->clock_error_ns);
  }
  if (all.samples == 0) return;
  caveats.push_back(
      fmt::format("Window sync: {:.1f}% of the samples had a late start, and {}.",
                  100 * static_cast<double>(all.late_starts) / static_cast<double>(all.samples),
                  error_ns == 0 ? "the ranks shared one clock"
                                : "the global clock was within " + support::format_time(error_ns)));
}

void add_provenance(const Summary& summary, Sentences& caveats) {
  std::set<Provenance> sources;
  for (const Row& row : summary.rows) {
    if (row.is_imported()) sources.insert(row.provenance);
  }
  for (const auto& [tool, statistic] : sources) {
    caveats.push_back(
        fmt::format("Imported from {}, and not checked by collscope: a launch's time is the {}.",
                    tool, statistic));
  }
}

void add_limits_of_ranking(const Summary& summary, Sentences& caveats) {
  bool has_few_launches = false;
  bool has_unconfirmed_ties = false;
  Count below_step = 0;
  double step_ns = 0;
  for (const Row& row : summary.rows) {
    if (!row.estimate || row.simulated) continue;
    const bool lacks_interval = !row.estimate->interval_ns;
    has_few_launches = has_few_launches || lacks_interval;
    has_unconfirmed_ties |= lacks_interval && row.tied_with_best && row.over_best > 1;
    const auto is_hidden = [](const std::optional<stats::Comparison>& it) {
      return it && it->is_below_step;
    };
    if (!is_hidden(row.comparison) && !is_hidden(row.against_first)) continue;
    ++below_step;
    step_ns = std::max(step_ns, row.timer_step_ns);
  }
  if (has_few_launches) {
    caveats.push_back(fmt::format("Fewer than {} launches cannot give a 95% interval or a verdict.",
                                  stats::fewest_for_interval));
  }
  if (has_unconfirmed_ties) {
    caveats.push_back(fmt::format(
        "Without an interval, a lead counts only if it exceeds {:.0f}% and holds in every launch.",
        100 * (stats::unconfirmed_margin - 1)));
  }
  if (below_step > 0) {
    caveats.push_back(
        fmt::format("Times come in steps of {}, which is too coarse for a verdict in {}.",
                    support::format_time(step_ns), support::plural(below_step, "case")));
  }
}

}  // namespace

std::string headline_of(const Summary& summary) {
  const bool is_imported = std::ranges::any_of(summary.rows, &Row::is_imported);
  return fmt::format("{}, on {}: {} of {} {}", summary.name, summary.library,
                     std::ranges::count(summary.rows, Status::ok, &Row::status),
                     support::plural(std::ssize(summary.rows), "case"),
                     is_imported ? "imported with a time" : "measured and checked");
}

std::string heading_of(const Row& row) {
  const Call& call = row.which.call;
  std::string text =
      fmt::format("{}, {}", name_of(call.collective), support::plural(call.ranks, "rank"));
  if (row.nodes > 0) text += " on " + support::plural(row.nodes, "node");
  return text + describe_data(call);
}

std::string configuration_of(const Row& row, bool with_library) {
  std::string settings = to_string(row.which.settings);
  if (!with_library) return settings;
  return settings.empty() ? row.library : row.library + ", " + settings;
}

bool is_forced(const Row& row) {
  return AlgorithmId(row.which.algorithm).family == "mpi" ||
         !nccl_choice_of(row.which.algorithm).algorithm.empty();
}

std::string names_of(const std::vector<const Row*>& rows) {
  const std::string& first = rows.front()->which.algorithm;
  if (rows.size() == 1) return first;
  return rows.size() == 2 ? fmt::format("{} and {}", first, rows.back()->which.algorithm)
                          : fmt::format("{} and {} more", first, rows.size() - 1);
}

Sentences fallbacks_of(const Summary& summary) {
  return exceptions_of(summary,
                       [](const Row& row) { return row.estimate && row.observed.fell_back; });
}

Sentences skips_of(const Summary& summary) {
  return exceptions_of(summary, [](const Row& row) { return row.status == Status::skipped; });
}

Sentences failures_of(const Summary& summary) {
  return exceptions_of(summary, [](const Row& row) { return is_failure(row.status); });
}

Sentences caveats_of(const Summary& summary) {
  const auto any = [&](auto test) { return std::ranges::any_of(summary.rows, test); };
  Sentences caveats;
  if (const Count unfinished = summary.unfinished_cases(); unfinished > 0) {
    const bool is_all_simulated = std::ranges::all_of(summary.rows, &Row::simulated);
    caveats.push_back(
        fmt::format("Unfinished: {} short of {}.", support::plural(unfinished, "case"),
                    support::plural(is_all_simulated ? 1 : summary.method.launches, "launch")));
  }
  if (any([](const Row& row) { return row.estimate && row.oversubscribed; })) {
    caveats.emplace_back(
        "Oversubscribed: with too few cores or GPUs for the ranks, results are checked but times "
        "mean "
        "little.");
  }
  if (any([](const Row& row) { return row.estimate && row.simulated; })) {
    caveats.emplace_back(
        "Simulated: SimGrid's times come from a model, in which one launch is exact. Its `default` "
        "imitates Open MPI.");
  }
  add_method(summary, caveats);
  add_provenance(summary, caveats);
  if (any([](const Row& row) {
        return row.estimate && !HelperRanks::of({{}, row.which.algorithm}).is_empty();
      })) {
    caveats.emplace_back(
        "Offloaded: agents and reducers are further ranks on the hosts' own processors, and no "
        "network hardware.");
  }
  add_limits_of_ranking(summary, caveats);
  const auto unverified = std::ranges::count_if(summary.rows, [](const Row& row) {
    return row.estimate && is_forced(row) && row.observed.algorithm.empty();
  });
  if (unverified > 0) {
    caveats.push_back(fmt::format(
        "Unverified: in {}, the library may have run another algorithm than the forced one.",
        support::plural(unverified, "case")));
  }
  for (const std::string& note : summary.notes) caveats.push_back(note + ".");
  return caveats;
}

}  // namespace collscope::results
