#include "analysis/changes.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "analysis/case_namer.hpp"
#include "stats/regression.hpp"

namespace collscope::analysis {
namespace {

using results::Row;

std::vector<CaseChange> pair_cases(const results::Summary& before, const results::Summary& after) {
  const CaseNamer name_for({&before, &after});
  std::map<CaseNamer::Name, CaseChange> pairs;
  const auto has_outcome = [](const Row& row) { return row.status >= Status::ok; };
  for (const auto& [run, side] :
       {std::pair(&before, &CaseChange::before), std::pair(&after, &CaseChange::after)}) {
    for (const Row& row : run->rows) {
      if (!has_outcome(row) || !std::exchange(pairs[name_for(row)].*side, &row)) continue;
      refuse_ambiguous(*run, row);
    }
  }
  for (const Row& row : after.rows) {
    const auto pair = pairs.find(name_for(row));
    if (pair != pairs.end() && pair->second.after == nullptr) pair->second.unmeasured = &row;
  }
  std::vector<CaseChange> changes;
  changes.reserve(pairs.size());
  for (const auto& [name, pair] : pairs) changes.push_back(pair);
  return changes;
}

// For a pair that has not two times.
Change change_of_status(const CaseChange& pair) {
  if (pair.after == nullptr) return Change::missing;
  const bool had_failed = pair.before != nullptr && is_failure(pair.before->status);
  if (is_failure(pair.after->status)) return had_failed ? Change::inconclusive : Change::broken;
  return had_failed ? Change::repaired : Change::added;
}

// Sets what needs no statistics. Returns whether the pair is left for them.
bool examine(CaseChange& pair, double factor) {
  if (pair.before == nullptr || pair.after == nullptr || !pair.before->estimate ||
      !pair.after->estimate) {
    pair.change = change_of_status(pair);
    if (pair.change == Change::missing) pair.doubt = Doubt::not_measured;
    if (pair.change == Change::inconclusive) pair.doubt = Doubt::fails_in_both;
    return false;
  }
  const double ratio =
      std::max(pair.after->median_ns(), 1.0) / std::max(pair.before->median_ns(), 1.0);
  pair.ratio = ratio;
  if (pair.before->simulated && pair.after->simulated) {
    pair.change = ratio > factor       ? Change::slower
                  : ratio < 1 / factor ? Change::faster
                                       : Change::equivalent;
    return false;
  }
  if (!has_too_few_launches(*pair.before) && !has_too_few_launches(*pair.after)) return true;
  pair.doubt = Doubt::few_launches;
  pair.enough_launches = stats::fewest_for_interval;
  return false;
}

// A simulation would repeat exactly, so it stands for as many launches as its partner has.
std::vector<double> times_of(const Row& row, const Row& partner) {
  const results::Estimate& own = row.estimate.value();
  return row.simulated ? std::vector(partner.estimate.value().launches, own.median_ns)
                       : own.launch_medians_ns;
}

// Each number of launches that the case had before its present one allowed a look at it.
int earlier_looks(const ComparedRun& run, const Row& row) {
  const auto raised = run.manifest.raised_launches.find(run.id_of(row));
  if (raised == run.manifest.raised_launches.end()) return 0;
  int looks = 0;
  int before = run.summary.method.launches;
  for (const int launches : raised->second) {
    looks += std::exchange(before, launches) >= stats::fewest_for_shift ? 1 : 0;
  }
  return looks;
}

void record(const stats::RegressionResult& result, CaseChange& pair) {
  using Kind = stats::RegressionResult::Kind;
  pair.p_value = result.p_value;
  pair.enough_launches = result.enough_launches;
  if (result.kind == Kind::slower) pair.change = Change::slower;
  if (result.kind == Kind::faster) pair.change = Change::faster;
  if (result.kind == Kind::equivalent) pair.change = Change::equivalent;
  if (result.kind == Kind::looks_slower) pair.doubt = Doubt::looks_slower;
  if (result.kind == Kind::too_noisy) pair.doubt = Doubt::too_noisy;
}

}  // namespace

ComparedRun chosen_cases_of(LoadedRun run, std::vector<int> ids) {
  const std::vector<Row> all = std::exchange(run.summary.rows, {});
  for (const int id : ids) run.summary.rows.push_back(all[id]);
  return {run.directory, std::move(run.manifest), std::move(run.summary), std::move(ids)};
}

bool has_too_few_launches(const Row& row) {
  return !row.simulated && row.estimate.value().launches < stats::fewest_for_shift;
}

std::string_view name_of(Change change) {
  constexpr std::array names{"broken", "slower",   "missing", "inconclusive",
                             "faster", "repaired", "added",   "equivalent"};
  return names.at(static_cast<std::size_t>(change));
}

std::string_view name_of(Doubt doubt) {
  constexpr std::array names{
      "", "not measured", "fails in both runs", "few launches", "looks slower", "too noisy"};
  return names.at(static_cast<std::size_t>(doubt));
}

std::vector<CaseChange> find_changes(const ComparedRun& before, const ComparedRun& after,
                                     double factor) {
  std::vector<CaseChange> changes = pair_cases(before.summary, after.summary);
  if (std::ranges::none_of(changes, [](const auto& it) { return it.before && it.after; })) {
    throw InputError(fmt::format(
        "{} and {} have no measured case in common; cases match by collective, size, ranks, "
        "datatype, pattern of counts and algorithm, and by library and settings where a run has "
        "several",
        before.directory.path().string(), after.directory.path().string()));
  }
  std::vector<CaseChange*> tested;
  std::vector<stats::RegressionCase> cases;
  for (CaseChange& pair : changes) {
    if (!examine(pair, factor)) continue;
    tested.push_back(&pair);
    cases.push_back(
        {{times_of(*pair.before, *pair.after), times_of(*pair.after, *pair.before)},
         std::max(earlier_looks(before, *pair.before), earlier_looks(after, *pair.after))});
  }
  const std::vector<stats::RegressionResult> results = stats::test_regressions(cases, factor);
  for (std::size_t i = 0; i < tested.size(); ++i) record(results[i], *tested[i]);
  return changes;
}

results::Table changes_table(const std::vector<CaseChange>& changes) {
  results::Table table = results::case_table(
      {"old_status", "new_status", "old_launches", "new_launches", "old_median_us", "new_median_us",
       "old_observed", "new_observed", "ratio", "p_value", "verdict", "doubt", "enough_launches"});
  for (const CaseChange& pair : changes) {
    std::vector<results::Cell>& cells = table.rows.emplace_back(results::case_cells(pair.row()));
    const auto add_both = [&](auto value_of) {
      for (const Row* row : {pair.before, pair.after})
        cells.push_back(row != nullptr ? results::Cell{value_of(*row)} : results::Cell{});
    };
    add_both([](const Row& row) { return std::string(name_of(row.status)); });
    add_both([](const Row& row) { return Count{row.estimate ? row.estimate->launches : 0}; });
    add_both([](const Row& row) {
      return results::cell_if(row.estimate.has_value(), row.median_ns() / 1e3);
    });
    add_both([](const Row& row) { return row.observed.algorithm; });
    cells.insert(cells.end(),
                 {results::cell_of(pair.ratio), results::cell_of(pair.p_value),
                  std::string(name_of(pair.change)),
                  results::cell_if(pair.doubt != Doubt::none, std::string(name_of(pair.doubt))),
                  results::cell_if(pair.enough_launches > 0, Count{pair.enough_launches})});
  }
  return table;
}

}  // namespace collscope::analysis
