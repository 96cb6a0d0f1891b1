#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "analysis/case_filter.hpp"
#include "analysis/comparability.hpp"
#include "analysis/further_launches.hpp"
#include "analysis/system.hpp"
#include "cli/commands.hpp"
#include "cli/compare_view.hpp"
#include "plan/selection.hpp"
#include "results/remarks.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

ComparedRun chosen_cases_of(const std::string& path, const CompareOptions& options) {
  const RunDirectory directory(path);
  Manifest manifest = directory.read_manifest();
  Summary summary = summarise(manifest, read_history(directory, manifest));
  for (const std::string& warning : summary.warnings) spdlog::warn("{}", warning);
  std::vector<int> ids = at_place(path, [&] {
    // A mistyped name must not make an acceptance test check less.
    if (options.flags.contains("algorithms")) {
      for (const std::string& pattern : split_patterns(options.flags.at("algorithms"))) {
        choose_cases(summary, {{"algorithms", pattern}});
      }
    }
    return choose_cases(summary, options.flags);
  });
  std::vector<Row> rows(ids.size());
  std::ranges::transform(ids, rows.begin(), [&](int id) { return summary.rows[id]; });
  summary.rows = std::move(rows);
  if (const auto pending = std::ranges::count(summary.rows, Status::pending, &Row::status)) {
    spdlog::warn("{} is unfinished: {} never measured", path, plural(pending, "case"));
  }
  return {directory, std::move(manifest), std::move(summary), std::move(ids)};
}

// A case that is missing or fails has no ratio.
bool fails_by_medians(const CaseChange& pair, double factor) {
  return (pair.change == Change::missing || pair.change == Change::inconclusive) &&
         pair.ratio.value_or(factor + 1) > factor;
}

struct CompareOutcome {
  int exit_code;
  std::string text;
};

CompareOutcome conclude(const ComparedRun& before, const ComparedRun& after,
                        const std::vector<CaseChange>& changes, double factor, bool is_strict) {
  const auto regressions = std::ranges::count_if(changes, [&](const CaseChange& pair) {
    return pair.is_regression() || (is_strict && fails_by_medians(pair, factor));
  });
  const auto doubts =
      std::ssize(changes) - std::ranges::count(changes, Doubt::none, &CaseChange::doubt);
  std::string details;
  for (const std::string& it : blind_spots(before, after, changes)) details += "  " + it + "\n";
  const bool is_open = doubts > 0 || !details.empty();
  if (!is_strict)
    details += render_doubts(changes, factor) + offer_launches(before, after, changes);
  const std::string undecided =
      doubts > 0 ? fmt::format("cannot judge {} of {}", doubts, plural(std::ssize(changes), "case"))
                 : "cannot judge these runs";
  if (regressions > 0) {
    return {exit_failed,
            fmt::format("REGRESSION in {}{}.\n{}", plural(regressions, "case"),
                        doubts > 0 && !is_strict ? ", and " + undecided : "", details)};
  }
  if (!is_open) return {exit_done, render_pass(changes, factor)};
  if (is_strict) return {exit_done, "No regression is shown by the medians.\n" + details};
  return {exit_undecided, fmt::format("NO VERDICT: {}.\n{}", undecided, details)};
}

}  // namespace

int compare_command(const CompareOptions& options, Display display) {
  const double factor = 1 + at_place("--threshold", [&] { return parse_share(options.threshold); });
  const Table environment = system_differences(describe_system(RunDirectory(options.old_run)),
                                               describe_system(RunDirectory(options.new_run)));
  if (options.environment) {
    print(render(environment, display.format));
    return exit_done;
  }
  const ComparedRun before = chosen_cases_of(options.old_run, options);
  const ComparedRun after = chosen_cases_of(options.new_run, options);
  const std::vector<CaseChange> changes = find_changes(before, after, factor);
  if (std::ranges::none_of(changes,
                           [](const CaseChange& pair) { return pair.before && pair.after; })) {
    throw InputError(fmt::format(
        "{} and {} have no measured case in common; cases match by collective, size, ranks, "
        "datatype and algorithm, and by library and settings where a run has several",
        options.old_run, options.new_run));
  }
  for (const std::string& sentence : method_differences(before.summary, after.summary)) {
    spdlog::warn("{}", sentence);
  }
  const auto [exit_code, conclusion] = conclude(before, after, changes, factor, options.strict);
  if (display.format != Format::text) {
    print(render(changes_table(changes), display.format));
    if (exit_code != exit_done) spdlog::warn("{}", trim(conclusion));
    return exit_code;
  }
  const bool with_library =
      before.summary.has_several_libraries() || after.summary.has_several_libraries();
  print(fmt::format("old: {}\nnew: {}\n{}{}\n{}", headline_of(before.summary),
                    headline_of(after.summary),
                    render_changes(changes, factor, with_library, display.all),
                    render_environment(environment, display.all), conclusion));
  return exit_code;
}

}  // namespace collscope
