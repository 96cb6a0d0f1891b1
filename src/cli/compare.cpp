#include <algorithm>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "analysis/case_filter.hpp"
#include "analysis/case_namer.hpp"
#include "analysis/comparability.hpp"
#include "analysis/further_launches.hpp"
#include "analysis/system.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/views.hpp"
#include "config/patterns.hpp"
#include "results/junit.hpp"
#include "results/remarks.hpp"
#include "stats/regression.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::cli {
namespace {

std::string time_or_status(const results::Row* row) {
  if (row == nullptr) return "-";
  return row->estimate ? support::format_time(row->estimate->median_ns) : name_of(row->status);
}

std::string remark_on(const analysis::CaseChange& pair) {
  if (pair.unmeasured != nullptr) return pair.unmeasured->reason;
  if (is_failure(pair.row().status)) return pair.row().reason;
  if (pair.before == nullptr || pair.after == nullptr) return "";
  std::vector<std::string> remarks;
  if (pair.doubt != analysis::Doubt::none) remarks.emplace_back(name_of(pair.doubt));
  const std::string& was = pair.before->observed.algorithm;
  const std::string& is = pair.after->observed.algorithm;
  if (!was.empty() && !is.empty() && was != is) {
    remarks.push_back(fmt::format("ran {}, now {}", was, is));
  }
  return fmt::format("{}", fmt::join(remarks, "; "));
}

bool is_news(const analysis::CaseChange& pair, double factor) {
  if (pair.change != analysis::Change::inconclusive)
    return pair.change != analysis::Change::equivalent;
  return pair.doubt != analysis::Doubt::none || pair.ratio > factor;
}

std::string advice_on(analysis::Doubt doubt, double factor) {
  switch (doubt) {
    case analysis::Doubt::not_measured:
      return "the new run lacks them; measure them, or choose cases with --sizes and the like";
    case analysis::Doubt::fails_in_both:
      return "they have no time to compare; leave them out, as with --algorithms=-NAME";
    case analysis::Doubt::few_launches:
      return fmt::format("a verdict takes {} launches in each run; --strict goes by the medians",
                         stats::fewest_for_shift);
    case analysis::Doubt::looks_slower:
      return "the slowdown could still be noise";
    default:
      return fmt::format("they could be {:g}x slower without showing it",
                         std::max(stats::excluded_ratio, factor));
  }
}

// Gives a tally, and a table of the cases that are news, or of `all`.
std::string render_changes(std::vector<analysis::CaseChange> changes, double factor,
                           bool with_library, bool all) {
  constexpr std::size_t most_of_a_kind = 10;
  std::ranges::stable_sort(changes, {}, [](const analysis::CaseChange& pair) {
    const double ratio = pair.ratio.value_or(1);
    return std::tuple(pair.change, pair.doubt == analysis::Doubt::none,
                      pair.change == analysis::Change::faster ? ratio : -ratio);
  });
  results::Table table{
      {"verdict", "case", "algorithm", "with", "old", "new", "change", "adjusted p", "remark"}};
  std::map<analysis::Change, std::size_t> counts;
  for (const analysis::CaseChange& pair : changes) {
    const bool is_early = counts[pair.change]++ < most_of_a_kind;
    if (!all && !pair.is_regression() && !(is_news(pair, factor) && is_early)) continue;
    const results::Row& row = pair.row();
    table.rows.push_back(
        {std::string(name_of(pair.change)), describe(row.which.call), row.which.algorithm,
         results::configuration_of(row, with_library), time_or_status(pair.before),
         time_or_status(pair.after != nullptr ? pair.after : pair.unmeasured),
         pair.ratio ? format_change(*pair.ratio) : "",
         pair.p_value ? fmt::format("{:.2g}", *pair.p_value) : "", remark_on(pair)});
  }
  std::vector<std::string> tally;
  tally.reserve(counts.size());
  for (const auto& [change, count] : counts)
    tally.push_back(fmt::format("{} {}", count, name_of(change)));
  std::string text =
      fmt::format("{} at a threshold of {:g}%: {}\n", support::plural(std::ssize(changes), "case"),
                  100 * (factor - 1), fmt::join(tally, ", "));
  const std::size_t shown = table.rows.size();
  if (shown == 0) return text;
  text += "\n" + render_compact(table);
  if (shown < changes.size())
    text += fmt::format("  and {} more; see --all\n", changes.size() - shown);
  if (shown > 1) text += "  Rows are sorted by verdict, worst first, and then by change.\n";
  return text;
}

std::string render_environment(results::Table differences, bool all) {
  constexpr std::size_t most_rows = 20;
  constexpr std::size_t most_letters = 60;
  if (differences.rows.empty()) return "\nThe recorded environments are the same.\n";
  const std::size_t hidden = all ? 0 : std::max(differences.rows.size(), most_rows) - most_rows;
  differences.rows.resize(differences.rows.size() - hidden);
  for (std::vector<results::Cell>& row : differences.rows) {
    for (results::Cell& cell : row) {
      auto& text = std::get<std::string>(cell);
      if (!all && text.size() > most_letters)
        text.replace(most_letters - 3, std::string::npos, "...");
    }
  }
  return fmt::format("\nThe environments differ:\n{}{}",
                     analysis::render_properties(differences, results::Format::text),
                     hidden > 0 ? fmt::format("  and {} more; see --environment\n", hidden) : "");
}

std::string render_doubts(const std::vector<analysis::CaseChange>& changes, double factor) {
  std::map<analysis::Doubt, int> counts;
  for (const analysis::CaseChange& pair : changes) ++counts[pair.doubt];
  counts.erase(analysis::Doubt::none);
  std::string text;
  for (const auto& [doubt, count] : counts) {
    text += fmt::format("  {} ({}): {}.\n", name_of(doubt), support::plural(count, "case"),
                        advice_on(doubt, factor));
  }
  return text;
}

std::string render_verdict(const analysis::RunVerdict& verdict, const analysis::ComparedRun& before,
                           const analysis::ComparedRun& after,
                           const std::vector<analysis::CaseChange>& changes, double factor) {
  const auto& [regressions, doubts, blind_spots, is_strict] = verdict;
  std::string details;
  for (const std::string& it : blind_spots) details += "  " + it + "\n";
  if (!is_strict)
    details += render_doubts(changes, factor) + analysis::offer_launches(before, after, changes);
  const std::string undecided = doubts > 0
                                    ? fmt::format("cannot judge {} of {}", doubts,
                                                  support::plural(std::ssize(changes), "case"))
                                    : "cannot judge these runs";
  if (regressions > 0) {
    return fmt::format("REGRESSION in {}{}.\n{}", support::plural(regressions, "case"),
                       doubts > 0 && !is_strict ? ", and " + undecided : "", details);
  }
  if (verdict.is_open() && is_strict) return "No regression is shown by the medians.\n" + details;
  if (verdict.is_open()) return fmt::format("NO VERDICT: {}.\n{}", undecided, details);
  const auto open =
      std::ranges::count(changes, analysis::Change::inconclusive, &analysis::CaseChange::change);
  if (open == 0) return "No regression is shown.\n";
  return fmt::format("No regression is shown. For {}, only one of {:g}x or more is ruled out.\n",
                     support::plural(open, "inconclusive case"),
                     std::max(stats::excluded_ratio, factor));
}

// The file fails exactly when the command does.
std::vector<results::JunitCase> junit_cases_of(const std::vector<analysis::CaseChange>& changes,
                                               const analysis::RunVerdict& verdict, double factor,
                                               bool with_library) {
  using Result = results::JunitCase::Result;
  std::vector<results::JunitCase> cases;
  for (const analysis::CaseChange& pair : changes) {
    const results::Row& row = pair.row();
    const bool is_doubtful = pair.doubt != analysis::Doubt::none;
    const Result result = analysis::fails_run(pair, factor, verdict.is_strict) ? Result::failure
                          : !is_doubtful                                       ? Result::passed
                          : verdict.is_strict                                  ? Result::skipped
                                                                               : Result::error;
    const std::string remark = remark_on(pair);
    cases.push_back({std::string(name_of(row.which.call.collective)),
                     analysis::title_among_runs(row, with_library), result,
                     std::string(name_of(pair.change)),
                     fmt::format("{}: {} before, {} now{}{}{}", name_of(pair.change),
                                 time_or_status(pair.before), time_or_status(pair.after),
                                 pair.ratio ? ", " + format_change(*pair.ratio) : "",
                                 remark.empty() ? "" : "; ", remark),
                     is_doubtful ? advice_on(pair.doubt, factor) : ""});
  }
  for (const std::string& it : verdict.blind_spots) {
    cases.push_back({"runs", "the runs can be compared",
                     verdict.is_strict ? Result::skipped : Result::error, "blind spot", it});
  }
  return cases;
}

analysis::ComparedRun read_side(const std::string& path, const CompareOptions& options) {
  analysis::LoadedRun run(path);
  const results::Summary& summary = run.summary;
  warn(summary.warnings);
  std::vector<int> ids = support::at_place(path, [&] {
    // A mistyped name must not make an acceptance test check less.
    if (options.flags.contains("algorithms")) {
      for (const std::string& pattern : config::split_patterns(options.flags.at("algorithms"))) {
        analysis::choose_cases(summary, {{"algorithms", pattern}});
      }
    }
    return analysis::choose_cases(summary, options.flags);
  });
  analysis::ComparedRun side = analysis::chosen_cases_of(std::move(run), std::move(ids));
  if (const auto pending =
          std::ranges::count(side.summary.rows, Status::pending, &results::Row::status)) {
    spdlog::warn("{} is unfinished: {} never measured", path, support::plural(pending, "case"));
  }
  return side;
}

}  // namespace

int compare_command(const CompareOptions& options, results::Display display) {
  const double factor =
      1 + support::at_place("--threshold", [&] { return support::parse_share(options.threshold); });
  const Output junit = junit_output(options.junit);
  const results::Table environment = analysis::system_differences(
      analysis::describe_system(results::RunDirectory(options.old_run)),
      analysis::describe_system(results::RunDirectory(options.new_run)));
  if (options.environment) {
    print(analysis::render_properties(environment, display.format));
    return support::exit_done;
  }
  const analysis::ComparedRun before = read_side(options.old_run, options);
  const analysis::ComparedRun after = read_side(options.new_run, options);
  const std::vector<analysis::CaseChange> changes = analysis::find_changes(before, after, factor);
  warn(analysis::method_differences(before.summary, after.summary));
  const analysis::RunVerdict verdict =
      analysis::judge_run(before, after, changes, factor, options.strict);
  const std::string conclusion = render_verdict(verdict, before, after, changes, factor);
  const int exit_code = verdict.exit_code();
  const bool with_library =
      before.summary.has_several_libraries() || after.summary.has_several_libraries();
  if (!options.junit.empty()) {
    junit.write([&](std::ostream& out) {
      out << results::junit_text("compare", junit_cases_of(changes, verdict, factor, with_library));
    });
  }
  if (!display.is_text()) {
    print(render(analysis::changes_table(changes), display.format));
    if (exit_code != support::exit_done) spdlog::warn("{}", support::trim(conclusion));
    return exit_code;
  }
  print(fmt::format("old: {}\nnew: {}\n{}{}\n{}", results::headline_of(before.summary),
                    results::headline_of(after.summary),
                    render_changes(changes, factor, with_library, display.all),
                    render_environment(environment, display.all), conclusion));
  return exit_code;
}

}  // namespace collscope::cli
