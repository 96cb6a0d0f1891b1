#include "plan/preflight.hpp"

#include <set>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/algorithm_id.hpp"
#include "site/launch_output.hpp"
#include "site/runner_protocol.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"

namespace collscope::plan {
namespace {

void check_function(const site::Library& library, const std::string& file,
                    const std::string& symbol) {
  const host::Captured answer =
      host::run_and_capture(library.alone({"--find-function", file, symbol}));
  if (answer.status == support::exit_done) return;
  throw InputError(answer.output.empty() ? fmt::format("loading {} ends the process: {}", file,
                                                       support::trim(answer.errors))
                                         : std::string(support::trim(answer.output)));
}

// Otherwise the runner starts alone, where it can still read its variables back. It cannot judge
// them, since a login node may lack the compute nodes' network.
bool can_launch(const site::Site& site, const site::Library& library) {
  return !site.is_queue && !library.launcher.path.empty() && library.launcher.mismatch.empty();
}

host::Captured run_probe(const site::Site& site, const site::Library& library,
                         const std::vector<std::string>& environment) {
  site::LaunchRequest request{{2}, "", environment, {"--probe"}};
  for (const std::string& variable : environment) {
    request.arguments.push_back(variable.substr(0, variable.find('=')));
  }
  host::Command command = library.alone(request.arguments);
  command.environment.insert(command.environment.end(), environment.begin(), environment.end());
  if (can_launch(site, library)) command = site::launcher_command(site, library, request);
  // Open MPI 4 garbles its explanations when it gathers them.
  command.environment.emplace_back("OMPI_MCA_orte_base_help_aggregate=0");
  return host::run_and_capture(command, std::chrono::seconds(60));
}

void check_platform(const site::Site& site, const Batch& batch) {
  const host::Captured answer = host::run_and_capture(site::launcher_command(
      site, site.library(batch.library),
      {batch.job_shape, "", config::environment_of(batch.settings), {"--check-world"}}));
  if (answer.status == support::exit_done) return;
  const std::string cause =
      fmt::format("{}", fmt::join(site::telling_lines(answer.errors, 2), " "));
  throw InputError("settings: platform: " + cause.substr(cause.starts_with("error: ") ? 7 : 0));
}

// UCX only warns of a name or a transport that it does not know.
void check_ucx_warnings(const std::string& output, const AppliedSetting& setting,
                        const site::Probe& probe) {
  if (!setting.name.starts_with("UCX_") || setting.value.starts_with('^')) return;
  for (const std::string& line : support::split(output, '\n')) {
    const auto warning = line.find("UCX  WARN");
    const bool is_about_it =
        support::glob_matches("*unused env*" + setting.name + "*", line) ||
        (support::glob_matches("*not available*", line) &&
         (setting.variables.contains("UCX_TLS") || setting.name == "UCX_NET_DEVICES"));
    if (warning != std::string::npos && is_about_it) {
      const auto read = probe.read_back.find(setting.name);
      const bool has_hint = read != probe.read_back.end() && read->second.detail.ends_with('?');
      throw InputError(
          fmt::format("settings: {}={}: {}; {}", setting.name, setting.value,
                      line.substr(warning, line.find(" (set ") - warning),
                      has_hint ? read->second.detail : "see `ucx_info -c` and `ucx_info -d`"));
    }
  }
}

// Intel MPI says so, and goes on with its defaults.
void check_intel_warnings(const std::string& output, const AppliedSetting& setting) {
  for (const auto& [name, value] : setting.variables) {
    if (!name.starts_with("I_MPI_")) continue;
    for (const std::string& line : support::split(output, '\n')) {
      const bool is_about_it = line.find(name.substr(name.rfind('_') + 1) + "=") != line.npos ||
                               line.find(name) != line.npos ||
                               line.find(" " + value + " ") != line.npos;
      if (is_about_it &&
          support::glob_matches("*MPI startup():*@(ncorrect|unknown|not supported|nvalid)*", line,
                                true)) {
        throw InputError(
            fmt::format("settings: {}={}: {}; see `impi_info -v {}`", name, value, line, name));
      }
    }
  }
}

void check_settings(const site::Site& site, const site::Library& library,
                    const std::vector<AppliedSetting>& settings) {
  const std::vector<std::string> environment = config::environment_of(settings);
  if (environment.empty()) return;
  const host::Captured answer = run_probe(site, library, environment);
  const std::optional<site::Probe> probe = site::parse_probe(answer.output);
  if (!probe && can_launch(site, library) &&
      site::parse_probe(run_probe(site, library, {}).output)) {
    throw InputError(fmt::format(
        "settings: {} does not start with {}; change or remove the value that it objects to:\n  {}",
        library.catalogue.library, fmt::join(environment, " "),
        fmt::join(site::telling_lines(answer.errors + answer.output, 10), "\n  ")));
  }
  if (!probe) return;
  for (const AppliedSetting& setting : settings) {
    if (can_launch(site, library)) {
      check_ucx_warnings(answer.output + answer.errors, setting, *probe);
    }
    check_intel_warnings(answer.output + answer.errors, setting);
    for (const auto& [name, value] : setting.variables) {
      const ReadBack& read = probe->read_back.at(name);
      if (read.state == ReadBack::State::rejected) {
        throw InputError(fmt::format("settings: {}: {}", name, read.detail));
      }
    }
  }
}

}  // namespace

void check_with_runners(const Plan& plan, const site::Site& site) {
  std::set<std::tuple<std::string, std::string, std::string>> functions;
  std::set<std::pair<std::string, std::vector<AppliedSetting>>> combinations;
  for (const Batch& batch : plan.batches) {
    if (batch.simulated) check_platform(site, batch);
    std::set<Settings> distinct;
    for (const int id : batch.cases) {
      const Case& which = plan.cases[id];
      distinct.insert(which.settings);
      if (!plugin_symbol(which).empty()) {
        functions.emplace(batch.library, which.file, plugin_symbol(which));
      }
    }
    if (batch.simulated) continue;
    for (const Settings& settings : distinct) {
      std::vector<AppliedSetting> all =
          config::resolve_settings(settings, site.library(batch.library).catalogue, 1).of_case;
      all.insert(all.end(), batch.settings.begin(), batch.settings.end());
      combinations.emplace(batch.library, std::move(all));
    }
  }
  for (const auto& [library, file, symbol] : functions) {
    check_function(site.library(library), file, symbol);
  }
  for (const auto& [library, settings] : combinations) {
    check_settings(site, site.library(library), settings);
  }
}

}  // namespace collscope::plan
