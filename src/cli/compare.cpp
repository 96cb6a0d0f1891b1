#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "analysis/changes.hpp"
#include "analysis/system.hpp"
#include "cli/case_filter.hpp"
#include "cli/commands.hpp"
#include "core/exit_code.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "experiment/selection.hpp"
#include "results/remarks.hpp"
#include "stats/shift.hpp"

namespace collscope {
namespace {

Summary chosen_cases_of(const std::string& directory, const CompareOptions& options) {
  Summary summary = summarise(RunDirectory(directory));
  for (const std::string& warning : summary.warnings) spdlog::warn("{}", warning);
  std::vector<Row> rows;
  try {
    // A mistyped name must not make an acceptance test check less.
    if (options.flags.contains("algorithms")) {
      for (const std::string& pattern : split_patterns(options.flags.at("algorithms"))) {
        choose_cases(summary, {{"algorithms", pattern}});
      }
    }
    for (const int id : choose_cases(summary, options.flags)) rows.push_back(summary.rows[id]);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", directory, error.what()));
  }
  summary.rows = std::move(rows);
  return summary;
}

std::string time_or_status(const Row* row) {
  if (row == nullptr) return "-";
  return row->estimate ? format_time(row->estimate->median_ns) : name_of(row->status);
}

std::string remark_on(const CaseChange& pair) {
  if (is_failure(pair.row().status)) return pair.row().reason;
  if (pair.before == nullptr || pair.after == nullptr) return "";
  const std::string& was = pair.before->observed.algorithm;
  const std::string& is = pair.after->observed.algorithm;
  return was.empty() || is.empty() || was == is ? "" : fmt::format("ran {}, now {}", was, is);
}

// Beyond the threshold by its medians, with too little evidence for a verdict.
bool is_suspect(const CaseChange& pair, double factor) {
  return pair.change == Change::inconclusive && pair.ratio.value_or(factor + 1) > factor;
}

std::string render_changes(std::vector<CaseChange> changes, double factor, bool with_library,
                           bool all) {
  constexpr std::size_t most_of_a_kind = 10;
  std::ranges::stable_sort(changes, {}, [](const CaseChange& pair) {
    const double ratio = pair.ratio.value_or(1);
    return std::pair(pair.change, pair.change == Change::faster ? ratio : -ratio);
  });
  Table table{
      {"verdict", "case", "algorithm", "with", "old", "new", "change", "adjusted p", "remark"}};
  std::map<Change, std::size_t> counts;
  for (const CaseChange& pair : changes) {
    const bool is_early = counts[pair.change]++ < most_of_a_kind;
    const bool is_news = pair.change != Change::equivalent &&
                         (pair.change != Change::inconclusive || is_suspect(pair, factor));
    if (!all && !pair.is_regression() && !(is_news && is_early)) continue;
    const Row& row = pair.row();
    table.rows.push_back({std::string(name_of(pair.change)), describe(row.which.call),
                          row.which.algorithm, configuration_of(row, with_library),
                          time_or_status(pair.before), time_or_status(pair.after),
                          pair.ratio ? fmt::format("{:+.1f}%", 100 * (*pair.ratio - 1)) : "",
                          pair.p_value ? fmt::format("{:.2g}", *pair.p_value) : "",
                          remark_on(pair)});
  }
  std::vector<std::string> tally;
  tally.reserve(counts.size());
  for (const auto& [change, count] : counts)
    tally.push_back(fmt::format("{} {}", count, name_of(change)));
  const std::size_t hidden = changes.size() - table.rows.size();
  table.drop_blank_columns();
  return fmt::format(
      "{} at a threshold of {:g}%: {}\n{}{}", plural(std::ssize(changes), "case"),
      100 * (factor - 1), fmt::join(tally, ", "),
      table.rows.empty() ? "" : "\n" + render(table, Format::text),
      hidden > 0 && !table.rows.empty() ? fmt::format("  and {} more; see --all\n", hidden) : "");
}

std::string render_environment(Table differences, bool all) {
  constexpr std::size_t most_rows = 20;
  constexpr std::size_t most_letters = 60;
  if (differences.rows.empty()) return "\nThe recorded environments are the same.\n";
  const std::size_t hidden = all ? 0 : std::max(differences.rows.size(), most_rows) - most_rows;
  differences.rows.resize(differences.rows.size() - hidden);
  for (std::vector<Cell>& row : differences.rows) {
    for (Cell& cell : row) {
      auto& text = std::get<std::string>(cell);
      if (!all && text.size() > most_letters)
        text.replace(most_letters - 3, std::string::npos, "...");
    }
  }
  return fmt::format("\nThe environments differ:\n{}{}", render(differences, Format::text),
                     hidden > 0 ? fmt::format("  and {} more; see --environment\n", hidden) : "");
}

void warn_of_limits(const Summary& before, const Summary& after,
                    const std::vector<CaseChange>& changes) {
  for (const std::string& sentence : method_differences(before, after))
    spdlog::warn("{}", sentence);
  const auto untested = std::ranges::count_if(changes, [](const CaseChange& pair) {
    return pair.ratio && !pair.p_value && pair.change == Change::inconclusive;
  });
  if (untested == 0) return;
  spdlog::warn("no verdict for {}: it takes {} launches in each run; --strict goes by the medians",
               plural(untested, "case"), fewest_for_shift);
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
  const Summary before = chosen_cases_of(options.old_run, options);
  const Summary after = chosen_cases_of(options.new_run, options);
  const std::vector<CaseChange> changes = find_changes(before, after, factor);
  if (std::ranges::none_of(changes,
                           [](const CaseChange& pair) { return pair.before && pair.after; })) {
    throw InputError(fmt::format(
        "{} and {} have no measured case in common; cases match by collective, size, ranks, "
        "datatype and algorithm, and by library and settings where a run has several",
        options.old_run, options.new_run));
  }
  warn_of_limits(before, after, changes);
  const auto regressions = std::ranges::count_if(changes, [&](const CaseChange& pair) {
    return pair.is_regression() ||
           (options.strict && (pair.change == Change::missing || is_suspect(pair, factor)));
  });
  if (display.format == Format::text) {
    const bool with_library = before.has_several_libraries() || after.has_several_libraries();
    print(fmt::format("old: {}\nnew: {}\n{}{}\n{}\n", headline_of(before), headline_of(after),
                      render_changes(changes, factor, with_library, display.all),
                      render_environment(environment, display.all),
                      regressions > 0 ? "REGRESSION in " + plural(regressions, "case") + "."
                                      : "No regression is shown."));
  } else {
    print(render(changes_table(changes), display.format));
  }
  return regressions > 0 ? exit_failed : exit_done;
}

}  // namespace collscope
