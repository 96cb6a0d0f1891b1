// Runs the packed collscope.
#include <collscope/error.hpp>

#include "checks.hpp"
#include "host/process.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"

namespace collscope::gpu_check {

support::Json measure_rows(const Options& options, const std::vector<std::string>& flags,
                           const std::vector<std::string>& variables) {
  const auto earlier = std::distance(fs::directory_iterator(options.scratch), {});
  host::Command command{variables,
                        {host::find_program("collscope").value_or("collscope"), "run", "--json",
                         fmt::format("--out={}/run-{}", options.scratch.string(), earlier)}};
  command.arguments.insert(command.arguments.end(), flags.begin(), flags.end());
  const host::Captured run = host::run_and_capture(command, std::chrono::minutes(8));
  // A run whose budget is spent still has the rows of its earlier launches.
  const bool has_times = run.output.find(R"("status":"ok")") != std::string::npos;
  if (run.status == support::exit_stopped && !has_times) {
    const std::size_t start = run.errors.rfind("error: ");
    throw MachineError(start == std::string::npos
                           ? run.errors
                           : support::split(run.errors.substr(start), '\n').front());
  }
  if (run.status > support::exit_failed && !has_times) throw std::runtime_error(run.errors);
  support::Json rows = support::Json::parse(run.output);
  if (rows.empty()) throw std::runtime_error("collscope measured nothing");
  return rows;
}

std::string describe_row(const support::Json& row) {
  const auto text = [&](const char* column) {
    return row.at(column).is_string() ? row.at(column).get<std::string>() : row.at(column).dump();
  };
  return fmt::format("{}, {} of {} bytes of {} on {} ranks", text("algorithm"), text("collective"),
                     text("bytes"), text("datatype"), text("ranks"));
}

}  // namespace collscope::gpu_check
