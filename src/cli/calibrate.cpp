#include <algorithm>
#include <ostream>

#include <spdlog/spdlog.h>

#include "calibrate/calibration.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/views.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

namespace collscope::cli {
namespace {

using calibrate::CalibratedCase;

double factor_between(double a, double b) {
  return std::max(a / b, b / a);
}

Table calibrated_cases(const calibrate::Calibration& result) {
  Table table{{"collective", "algorithm", "ranks", "nodes", "bytes", "measured_us", "fitted_us",
               "held_out_us", "held_out_factor"}};
  for (const auto& [which, nodes, measured_ns, fitted_ns, held_out_ns] : result.cases) {
    table.rows.push_back({std::string(name_of(which.call.collective)), which.algorithm,
                          Count{which.call.ranks}, Count{nodes}, which.call.bytes(),
                          measured_ns / 1e3, fitted_ns / 1e3, held_out_ns / 1e3,
                          factor_between(held_out_ns, measured_ns)});
  }
  return table;
}

std::string describe_model(const calibrate::NetworkModel& model) {
  using namespace calibrate;
  const Terms& ns = model.costs_ns;
  Table table{{"messages", "latency of a link", "bandwidth"}};
  for (std::size_t i = 0; i < protocols; ++i) {
    table.rows.push_back({i + 1 < protocols
                              ? "up to " + support::format_size(model.thresholds_bytes.at(i))
                              : "larger",
                          format_time(ns.at(link_latency + i)),
                          fmt::format("{:.3g} GB/s", 1 / ns.at(link_byte + i))});
  }
  return fmt::format(
      "{}  Each message costs its sender {}. A switch has {} nodes and {}.\n"
      "  Reductions run at {:.3g} GB/s and copies at {:.3g} GB/s; beyond {}, at {:.3g} and {:.3g} "
      "GB/s.\n",
      render(table, Format::text), format_time(ns[message_overhead]), nodes_per_leaf,
      support::plural(model.uplinks, "uplink"), 1 / ns[reduced_byte], 1 / ns[copied_byte],
      support::format_size(model.cache_bytes), 1 / ns[reduced_byte + 1], 1 / ns[copied_byte + 1]);
}

std::string describe_errors(const calibrate::Calibration& result) {
  std::map<int, std::vector<double>> by_nodes;
  std::vector<double> all;
  for (const CalibratedCase& it : result.cases)
    by_nodes[it.nodes].push_back(all.emplace_back(factor_between(it.held_out_ns, it.measured_ns)));
  Table table{{"nodes", "cases", "median factor", "worst"}};
  for (const auto& [nodes, factors] : by_nodes) {
    table.rows.push_back({Count{nodes}, std::ssize(factors),
                          fmt::format("{:.2f}", stats::median(factors)),
                          fmt::format("{:.2f}", std::ranges::max(factors))});
  }
  return fmt::format(
      "With each {} left out in turn, its cases are predicted within a median factor of "
      "{:.2f}:\n{}",
      result.held_out_by, stats::median(all), render(table, Format::text));
}

bool is_fitted_platform(const fs::path& file) {
  return support::read_file(file, 0, 512).value_or("").find(calibrate::platform_mark) !=
         std::string::npos;
}

}  // namespace

int calibrate_command(const CalibrateOptions& options, results::Display display) {
  const Output output{"--out", options.out, is_fitted_platform};
  support::require_output_file("--out", options.out, {});
  output.require_replaceable();
  std::vector<results::Summary> runs;
  for (const std::string& directory : options.directories)
    warn(runs.emplace_back(results::summarise(results::RunDirectory(directory))).warnings);
  const calibrate::Calibration result = calibrate::calibrate(runs, options.library);
  output.write([&](std::ostream& out) { out << calibrate::to_platform(result.model); });
  if (display.is_text()) {
    print(fmt::format("Fitted to {}:\n{}\n{}", support::plural(std::ssize(result.cases), "case"),
                      describe_model(result.model), describe_errors(result)));
  }
  if (!display.is_text() || display.all) print(render(calibrated_cases(result), display.format));
  for (const auto& [reason, count] : result.unused)
    spdlog::info("{} not used: {}", support::plural(count, "case"), reason);
  warn(result.notes);
  spdlog::info(
      "next: collscope run --libraries simgrid --ranks 256 --algorithms ref/rabenseifner "
      "--settings {}",
      support::shell_quote("platform=" + fs::absolute(options.out).string()));
  return support::exit_done;
}

}  // namespace collscope::cli
