// A summary as the rows of summary.csv.
#include "results/breakdown.hpp"
#include "results/columns.hpp"
#include "support/output_file.hpp"

namespace collscope::results {

Table summary_table(const Summary& summary) {
  Table table;
  for (const SummaryColumn& column : summary_columns()) table.columns.push_back(column.name);
  for (const Row& row : summary.rows) {
    std::vector<Cell>& cells = table.rows.emplace_back();
    cells.reserve(table.columns.size());
    for (const SummaryColumn& column : summary_columns()) cells.push_back(column.cell(row));
  }
  return table;
}

Table case_table(const std::vector<std::string>& more) {
  Table table;
  for (const SummaryColumn& column : summary_columns()) {
    if (column.names_case) table.columns.push_back(column.name);
  }
  table.columns.insert(table.columns.end(), more.begin(), more.end());
  return table;
}

std::vector<Cell> case_cells(const Row& row) {
  std::vector<Cell> cells;
  for (const SummaryColumn& column : summary_columns()) {
    if (column.names_case) cells.push_back(column.cell(row));
  }
  return cells;
}

void write_summary_csv(const RunDirectory& run, const Summary& summary) {
  support::refresh_file(run.summary(), case_csv_start, render(summary_table(summary), Format::csv));
  if (summary.method.phases) write_phases_csv(run, summary);
}

}  // namespace collscope::results
