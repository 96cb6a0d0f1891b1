// Two runs, case by case. docs/compare.md gives the method.
#pragma once

#include "analysis/loaded_run.hpp"

namespace collscope::analysis {

/// One side of a comparison.
struct ComparedRun {
  results::RunDirectory directory;
  results::Manifest manifest;
  /// It has only the chosen cases.
  results::Summary summary;
  /// Their ids in the manifest.
  std::vector<int> ids;

  /// The row must be one of the summary's.
  int id_of(const results::Row& row) const { return ids.at(&row - summary.rows.data()); }
};

ComparedRun chosen_cases_of(LoadedRun run, std::vector<int> ids);

/// The worst comes first.
enum class Change { broken, slower, missing, inconclusive, faster, repaired, added, equivalent };
std::string_view name_of(Change change);

/// Why a case that shows no regression still keeps the run from passing.
enum class Doubt { none, not_measured, fails_in_both, few_launches, looks_slower, too_noisy };
std::string_view name_of(Doubt doubt);

struct CaseChange {
  /// Null where a run has neither a time nor a failure for the case.
  const results::Row* before = nullptr;
  const results::Row* after = nullptr;
  /// For a missing case, the new run's row if that is skipped or pending.
  const results::Row* unmeasured = nullptr;
  Change change = Change::inconclusive;
  /// The new median over the old.
  std::optional<double> ratio{};
  /// Of a change beyond the threshold, adjusted for the number of cases.
  std::optional<double> p_value{};
  Doubt doubt = Doubt::none;
  /// The launches in each run that are likely to end the doubt, or 0 if launches cannot.
  int enough_launches = 0;

  const results::Row& row() const { return after != nullptr ? *after : *before; }
  bool is_regression() const { return change <= Change::slower; }
};

/// `factor` is one plus the threshold. Cases without a time or a failure in either run are left
/// out. Throws InputError if two cases of a run cannot be told apart, or the runs have none in
/// common.
std::vector<CaseChange> find_changes(const ComparedRun& before, const ComparedRun& after,
                                     double factor);

/// Whether a case with a time has too few launches for any verdict.
bool has_too_few_launches(const results::Row& row);

/// For programs: the case's columns, both medians and the verdict.
results::Table changes_table(const std::vector<CaseChange>& changes);

}  // namespace collscope::analysis
