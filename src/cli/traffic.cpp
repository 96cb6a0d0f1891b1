#include <algorithm>

#include <spdlog/spdlog.h>

#include "analysis/case_filter.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"
#include "support/units.hpp"

namespace collscope::cli {
namespace {

// A person gets rounded sizes, and no column that only repeats itself or another.
void make_readable(results::Table& table) {
  const auto cells_of = [&](const std::string& name) {
    const auto column = std::ranges::find(table.columns, name) - table.columns.begin();
    std::vector<results::Cell> cells;
    for (const auto& row : table.rows)
      cells.push_back(column < std::ssize(row) ? row[column] : results::Cell{});
    return cells;
  };
  const bool has_switches = cells_of("switch_bytes") != cells_of("global_bytes");
  const bool shares_nodes = cells_of("node_bytes") != cells_of("total_bytes");
  const std::vector<std::string> always{"collective", "algorithm", "ranks",
                                        "bytes",      "step",      "order"};
  const auto own = std::ranges::find(table.columns, "total_bytes") - table.columns.begin();
  table.drop_columns([&](std::size_t column) {
    const std::string& name = table.columns[column];
    const std::vector<results::Cell> cells = cells_of(name);
    if (static_cast<std::ptrdiff_t>(column) < own) {
      return std::ranges::count(always, name) == 0 &&
             std::ranges::count(cells, cells.front()) == std::ssize(cells);
    }
    return (name.ends_with("_messages") && name != "global_messages") ||
           (name == "switch_bytes" && !has_switches) || (name == "node_bytes" && !shares_nodes);
  });
  for (std::vector<results::Cell>& row : table.rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string& name = table.columns[column];
      if (const auto* bytes = std::get_if<Count>(&row[column]); bytes && name.ends_with("bytes")) {
        row[column] = name == "bytes" ? support::format_size(*bytes)
                                      : support::format_rough_size(static_cast<double>(*bytes));
      } else if (const auto* percent = std::get_if<double>(&row[column])) {
        row[column] = fmt::format("{:.2f}", *percent);
      }
    }
  }
  table.drop_blank_columns();
}

analysis::TrafficReport count_source(const analysis::TrafficOptions& options) {
  analysis::Networks networks(options.network);
  if (options.source.empty()) return analysis::count_flags(options, networks);
  if (!fs::is_directory(options.source)) return analysis::count_allocations(options, networks);
  const analysis::LoadedRun run(options.source, "count its traffic from");
  return analysis::count_run(options, networks, run,
                             analysis::choose_cases(run.summary, options.flags));
}

}  // namespace

int traffic_command(analysis::TrafficOptions options, results::Display display) {
  if (options.flags.contains("ranks_per_node")) {
    support::at_place("--ranks-per-node", [&] {
      const std::int64_t each = support::parse_integer(options.flags.at("ranks_per_node"));
      support::require_within(each, 1, support::max_ranks);
      options.network.ranks_per_node = static_cast<int>(each);
    });
  }
  support::require_output_file(
      "--reorder", options.host_file,
      {options.source, options.network.topology, options.network.site, options.network.hosts});
  analysis::TrafficReport report = count_source(options);
  const std::string& hosts = report.host_file;
  if (!options.host_file.empty()) {
    // Nothing in a list of hosts shows who wrote it, so only the very same list is replaced.
    const auto is_same = [&](const fs::path& it) {
      return support::read_file(it, 0, hosts.size() + 1) == hosts;
    };
    Output{"--reorder", options.host_file, is_same}.write([&](std::ostream& out) { out << hosts; });
  }
  if (display.is_text() && !report.table.rows.empty()) make_readable(report.table);
  print(render(report.table, display.format));
  if (options.host_file.empty()) return support::exit_done;
  spdlog::info(
      "launch with one of:\n  SLURM_HOSTFILE={0} srun --distribution=arbitrary -n {1} ...\n"
      "  mpirun --hostfile {0} --map-by seq -n {1} ...   (Open MPI)\n  mpiexec -f {0} -n {1} ... "
      "  (MPICH; inside a SLURM job it ignores the order, so use srun)",
      support::shell_quote(options.host_file), std::ranges::count(hosts, '\n'));
  return support::exit_done;
}

}  // namespace collscope::cli
