// The commands that Python carries out.
#include <unistd.h>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "host/environment.hpp"
#include "host/process.hpp"
#include "results/summary.hpp"
#include "support/exit_code.hpp"

namespace collscope::cli {
namespace {

void require_runs(const DrawOptions& options) {
  for (const std::string& directory : options.directories)
    results::RunDirectory(directory).read_manifest();
}

// The module asks this program for every number.
int run_module(const char* module, const DrawOptions& options, const char* usual_name) {
  const std::optional<std::string> search_path = host::environment_variable("PYTHONPATH");
  const fs::path out =
      options.out.empty() ? fs::path(options.directories[0]) / usual_name : fs::path(options.out);
  host::Command command{
      {fmt::format("PYTHONPATH={}{}", host::shared_path("python").string(),
                   search_path ? ":" + *search_path : ""),
       "PYTHONSAFEPATH=1", "COLLSCOPE_PROGRAM=" + fs::read_symlink("/proc/self/exe").string()},
      {find_python().string(), "-m", module, "--out=" + out.string()}};
  std::vector<std::string>& arguments = command.arguments;
  arguments.insert(arguments.end(), options.flags.begin(), options.flags.end());
  arguments.emplace_back("--");
  arguments.insert(arguments.end(), options.directories.begin(), options.directories.end());
  const int status = host::Process(command, STDOUT_FILENO, STDERR_FILENO).wait();
  return status == support::exit_done || status == support::exit_bad_input ? status
                                                                           : support::exit_stopped;
}

}  // namespace

// In a build tree the package directory links into the checkout, whose .venv lies beside it. In a
// Python or conda environment, the interpreter lies beside this program.
fs::path find_python() {
  const std::optional<std::string> chosen = host::environment_variable("COLLSCOPE_PYTHON");
  fs::path beside = host::shared_path("python").parent_path() / ".venv/bin/python";
  if (!fs::exists(beside)) beside = host::program_directory() / "python3";
  const std::optional<fs::path> python =
      host::find_program(chosen.value_or(fs::exists(beside) ? beside.string() : "python3"));
  if (!python) {
    throw MachineError(
        fmt::format("cannot find {}; plots and reports need Python with pandas and matplotlib: run "
                    "scripts/setup, or name an interpreter in COLLSCOPE_PYTHON",
                    chosen.value_or("python3")));
  }
  return *python;
}

int plot_command(DrawOptions options) {
  if (results::RunDirectory(options.directories[0]).is_fabric_test())
    return run_module("collscope.fabric", options, "plots");
  require_runs(options);
  options.flags.insert(options.flags.begin(), "--formats=png,pdf");
  return run_module("collscope", options, "plots");
}

int report_command(const DrawOptions& options) {
  const fs::path first = options.directories[0];
  if (options.directories.size() > 1 || !fs::is_regular_file(first)) {
    require_runs(options);
    return run_module("collscope.report", options, "report.html");
  }
  DrawOptions of_recording = options;
  if (options.out.empty()) of_recording.out = fs::path(first).replace_extension(".html");
  return run_module("collscope.report", of_recording, "");
}

int plot_rules(const DrawOptions& options) {
  return run_module("collscope.rules", options, "plots");
}

}  // namespace collscope::cli
