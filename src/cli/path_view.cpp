#include "cli/path_view.hpp"

#include <fmt/format.h>

#include "support/units.hpp"

namespace collscope {
namespace {

std::vector<PathStage> links_to_show(const CriticalPath& path, bool by_step) {
  if (by_step) return path.links;
  std::vector<PathStage> sums;
  for (const Stage& stage : without_steps(path.stages())) sums.push_back({0, stage});
  return sums;
}

}  // namespace

std::string render_path(const Explanation& explanation, bool by_step) {
  const CriticalPath& path = explanation.path;
  if (path.links.empty()) return "";
  const double whole_ns = total_ns(path.stages());
  Table table{{"phase", "activity", "time", "share", "bytes", "step", "on"}};
  for (const auto& [rank, stage] : links_to_show(path, by_step)) {
    table.rows.push_back(
        {stage.phase, name_of(stage.activity), format_time(stage.time_ns),
         fmt::format("{:.0f}%", 100 * stage.time_ns / std::max(whole_ns, 1.0)),
         stage.bytes > 0 ? format_rough_size(static_cast<double>(stage.bytes)) : "",
         stage.step > 0 ? std::to_string(stage.step) : "",
         by_step ? fmt::format("{}, rank {}", explanation.hosts[rank], rank) : ""});
  }
  table.drop_blank_columns();
  return fmt::format(
      "{}, {} in all:\n{}{}",
      path.basis == CriticalPath::Basis::one_rank ? "The busiest rank" : "The critical path",
      format_time(whole_ns), render(table, Format::text), describe_basis(explanation));
}

Table path_table(const std::vector<Explanation>& cases, bool by_step) {
  Table table = case_table({"path_basis", "phase", "activity", "median_us"});
  if (by_step) table.columns.insert(table.columns.end(), {"rank", "step", "step_bytes"});
  for (const Explanation& it : cases) {
    const std::vector<Cell> which = case_cells(*it.row);
    for (const auto& [rank, stage] : links_to_show(it.path, by_step)) {
      std::vector<Cell>& cells = table.rows.emplace_back(which);
      cells.insert(cells.end(), {std::string(name_of(it.path.basis)), stage.phase,
                                 std::string(name_of(stage.activity)), stage.time_ns / 1e3});
      if (by_step) cells.insert(cells.end(), {Count{rank}, Count{stage.step}, stage.bytes});
    }
  }
  return table;
}

std::string describe_basis(const Explanation& explanation) {
  const CriticalPath& path = explanation.path;
  if (path.basis == CriticalPath::Basis::estimated_chain) {
    return "  The path is an estimate, since so long a schedule is timed in runs of steps.\n";
  }
  // A call that is timed as a whole has no shares that could mislead.
  if (path.basis == CriticalPath::Basis::chain || path.links.size() < 2) return "";
  return "  This is the busiest rank and not the critical path, since what each stage waits for is "
         "not known.\n";
}

}  // namespace collscope
