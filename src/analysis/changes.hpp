// Two runs, case by case. docs/compare.md gives the method.
#pragma once

#include "results/summary.hpp"

namespace collscope {

/// The worst first.
enum class Change { broken, slower, missing, inconclusive, faster, repaired, added, equivalent };
std::string_view name_of(Change change);

struct CaseChange {
  /// Null where a run lacks the case.
  const Row* before = nullptr;
  const Row* after = nullptr;
  Change change = Change::inconclusive;
  /// The new median over the old.
  std::optional<double> ratio{};
  /// Of a change beyond the threshold, adjusted for the number of cases.
  std::optional<double> p_value{};

  const Row& row() const { return after != nullptr ? *after : *before; }
  bool is_regression() const { return change <= Change::slower; }
};

/// `factor` is one plus the threshold. Cases without a time or a failure in either run are left
/// out.
std::vector<CaseChange> find_changes(const Summary& before, const Summary& after, double factor);

/// Sentences on why the two runs' times may not mean the same.
std::vector<std::string> method_differences(const Summary& before, const Summary& after);

/// For programs: the case's columns, both medians and the verdict.
Table changes_table(const std::vector<CaseChange>& changes);

}  // namespace collscope
