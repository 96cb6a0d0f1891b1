// One descriptor for each column of summary.csv. The CSV and JSON output, the Python package's
// types and the table in the docs follow from these.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "results/summary.hpp"

namespace collscope::results {

struct SummaryColumn {
  std::string name;
  /// Markdown for the docs. A column that has none is described with the one before it.
  std::string help;
  std::function<Cell(const Row&)> cell;
  /// A value of the type that the cells have.
  Cell type;
  bool may_be_empty = false;
  /// Such a column is also in phases.csv, and in the tables of `compare`, `explain` and `traffic`.
  bool names_case = false;
};

/// The columns come in the file's order.
const std::vector<SummaryColumn>& summary_columns();

}  // namespace collscope::results
