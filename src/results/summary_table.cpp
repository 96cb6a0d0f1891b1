// A summary as the rows of summary.csv.
#include <fmt/format.h>

#include "results/breakdown.hpp"
#include "support/output_file.hpp"
#include "support/text.hpp"

namespace collscope {
namespace {

// Each of summary.csv's columns that belongs to the case is marked with a star.
const std::vector<std::string>& marked_columns() {
  static const std::vector<std::string> columns = split(
      "*collective,*algorithm,*ranks,*nodes,*datatype,*op,*root,*in_place,*memory,*library,*mode,"
      "*settings,*bytes,*block_bytes,*count,status,reason,observed,"
      "launches,samples,median_us,ci_low_us,ci_high_us,p99_us,algbw_gbs,busbw_gbs,"
      "speedup,verdict,*simulated,overlap,"
      "speedup_low,speedup_high,first_call_us,setup_us,outliers,oversubscribed,"
      "*pattern,*stride,*groups,fell_back,speedup_over_first,verdict_over_first,allocations,"
      "late_starts,clock_error_us,over_best,source,statistic,"
      "*progress_calls,*background,overlap_low,overlap_high,overlapped_us,compute_us,compute_"
      "slowdown,"
      "slowdown,slowdown_low,slowdown_high,tail_slowdown,tied_with_best,timer_step_us,"
      "source_algorithm,percentiles_us",
      ',');
  return columns;
}

Cell cell_if(bool applies, Cell value) {
  return applies ? std::move(value) : Cell{};
}

// `p50=2.6;p99=3.89`
std::string percentiles_text(const Estimate& estimate) {
  std::string text;
  for (const auto& [percent, time_ns] : estimate.reported_percentiles_ns)
    text += fmt::format("{}p{}={:.12g}", text.empty() ? "" : ";", percent, time_ns / 1e3);
  return text;
}

std::vector<Cell> cells_of(const Row& row) {
  const Call& call = row.which.call;
  const bool timed = row.estimate.has_value();
  const Estimate estimate = row.estimate.value_or(Estimate{});
  const Interval interval = estimate.interval_ns.value_or(Interval{});
  const Comparison comparison = row.comparison.value_or(Comparison{});
  const Interval gain = comparison.interval.value_or(Interval{});

  const bool flows = timed && estimate.median_ns > 0;
  const double algbw_gbs = flows ? static_cast<double>(call.bytes()) / estimate.median_ns : 0;
  const int nodes = row.nodes > 0 || call.ranks_per_node == 0
                        ? row.nodes
                        : call.world_ranks() / call.ranks_per_node;
  const Overlap overlap = estimate.overlap.value_or(Overlap{});
  const Interval hidden = estimate.hidden_interval.value_or(Interval{});
  const Comparison slowdown = row.slowdown.value_or(Comparison{});
  const Comparison across = row.against_first.value_or(Comparison{});
  return {std::string(name_of(call.collective)),
          row.which.algorithm,
          std::int64_t{call.ranks},
          cell_if(nodes > 0, std::int64_t{nodes}),
          cell_if(call.collective != Collective::barrier, std::string(name_of(call.datatype))),
          cell_if(reduces(call.collective), std::string(name_of(call.op))),
          cell_if(has_root(call.collective), std::int64_t{call.root}),
          call.in_place,
          std::string(name_of(call.memory)),
          row.library,
          std::string(name_of(call.mode)),
          to_string(row.which.settings),
          call.bytes(),
          call.block_bytes(),
          call.count,
          std::string(name_of(row.status)),
          row.reason,
          row.observed.algorithm,
          std::int64_t{estimate.launches},
          estimate.samples,
          cell_if(timed, estimate.median_ns / 1e3),
          cell_if(estimate.interval_ns.has_value(), interval.low / 1e3),
          cell_if(estimate.interval_ns.has_value(), interval.high / 1e3),
          cell_if(timed && estimate.known_p99_ns(), estimate.known_p99_ns().value_or(0) / 1e3),
          cell_if(flows, algbw_gbs),
          cell_if(flows, algbw_gbs * bus_factor(call)),
          cell_if(row.comparison || row.is_baseline, comparison.speedup),
          cell_if(row.comparison.has_value(), std::string(name_of(comparison.verdict))),
          row.simulated,
          cell_if(estimate.overlap.has_value(), estimate.hidden_share),
          cell_if(comparison.interval.has_value(), gain.low),
          cell_if(comparison.interval.has_value(), gain.high),
          cell_if(timed && !row.is_imported(), estimate.first_call_ns / 1e3),
          cell_if(timed && !row.is_imported(), estimate.setup_ns / 1e3),
          cell_if(timed && estimate.has_samples, estimate.outliers),
          row.oversubscribed,
          cell_if(has_block_counts(call.collective), to_string(call.pattern)),
          std::int64_t{call.stride},
          to_string(call.split),
          cell_if(!row.observed.algorithm.empty(), row.observed.fell_back),
          cell_if(row.against_first.has_value(), across.speedup),
          cell_if(row.against_first.has_value(), std::string(name_of(across.verdict))),
          std::int64_t{row.allocations},
          cell_if(estimate.clock_error_ns.has_value(), estimate.late_starts),
          cell_if(estimate.clock_error_ns.has_value(), estimate.clock_error_ns.value_or(0) / 1e3),
          cell_if(timed, row.over_best),
          row.provenance.tool,
          row.provenance.statistic,
          std::int64_t{call.progress_calls},
          to_string(call.background),
          cell_if(estimate.hidden_interval.has_value(), hidden.low),
          cell_if(estimate.hidden_interval.has_value(), hidden.high),
          cell_if(estimate.overlap.has_value(), overlap.together_ns / 1e3),
          cell_if(estimate.overlap.has_value(), overlap.compute_ns / 1e3),
          cell_if(estimate.overlap && !row.is_imported(), overlap.compute_slowdown),
          cell_if(row.slowdown.has_value(), slowdown.speedup),
          cell_if(slowdown.interval.has_value(), slowdown.interval.value_or(Interval{}).low),
          cell_if(slowdown.interval.has_value(), slowdown.interval.value_or(Interval{}).high),
          cell_if(row.slowdown.has_value(), row.tail_slowdown),
          cell_if(timed, row.tied_with_best),
          cell_if(timed && row.timer_step_ns > 0, row.timer_step_ns / 1e3),
          row.source_algorithm,
          percentiles_text(estimate)};
}

}  // namespace

Table summary_table(const Summary& summary) {
  Table table;
  for (const std::string& name : marked_columns()) {
    table.columns.push_back(name.substr(name[0] == '*' ? 1 : 0));
  }
  for (const Row& row : summary.rows) table.rows.push_back(cells_of(row));
  return table;
}

Table case_table(const std::vector<std::string>& more) {
  Table table;
  for (const std::string& name : marked_columns()) {
    if (name[0] == '*') table.columns.push_back(name.substr(1));
  }
  table.columns.insert(table.columns.end(), more.begin(), more.end());
  return table;
}

std::vector<Cell> case_cells(const Row& row) {
  std::vector<Cell> all = cells_of(row);
  std::vector<Cell> cells;
  for (std::size_t column = 0; column < all.size(); ++column) {
    if (marked_columns()[column][0] == '*') cells.push_back(std::move(all[column]));
  }
  return cells;
}

void write_summary_csv(const RunDirectory& run, const Summary& summary) {
  refresh_file(run.summary(), case_csv_start, render(summary_table(summary), Format::csv));
  if (summary.method.phases) write_phases_csv(run, summary);
}

}  // namespace collscope
