#include "replay/launches.hpp"

#include <unistd.h>

#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "formats/rules/safe_rules.hpp"
#include "replay/parts.hpp"
#include "site/launcher.hpp"
#include "support/exit_code.hpp"
#include "support/output_file.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::replay {
namespace {

// In the working directory if it can be, which rank 0's node is likelier to see than /tmp.
class OrderDirectory {
 public:
  OrderDirectory() {
    std::string name = (access(".", W_OK) == 0 ? fs::current_path() : fs::temp_directory_path()) /
                       ".collscope-replay-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
      throw MachineError(fmt::format("cannot make {}; check the free space", name));
    path = name;
  }
  ~OrderDirectory() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  OrderDirectory(const OrderDirectory&) = delete;
  OrderDirectory& operator=(const OrderDirectory&) = delete;

  fs::path path;
};

site::LaunchRequest request_for(const config::Experiment& experiment, const site::Site& site,
                                site::JobShape shape, const fs::path& order) {
  const std::vector<Settings> combinations = config::combinations_of(experiment.settings);
  if (combinations.size() > 1) throw InputError("--settings: a replay takes one value for each");
  const Catalogue& catalogue = site.libraries.front().catalogue;
  config::check_raw_settings(experiment.settings, {&catalogue});
  config::ResolvedSettings resolved =
      config::resolve_settings(combinations.front(), catalogue, site.nodes_for(shape));
  if (resolved.refusal) throw InputError("--settings: " + *resolved.refusal);
  std::ranges::copy(resolved.of_case, std::back_inserter(resolved.of_launch));
  site::LaunchRequest request{
      shape, "", config::environment_of(resolved.of_launch), {"--replay", order}};
  for (const AppliedSetting& setting : resolved.of_launch) {
    if (setting.name == "binding") request.binding = setting.value;
  }
  return request;
}

ReplayOutcome launch_once(const host::Command& command, const workload::Script& script,
                          const fs::path& order, std::int64_t timeout_ns) {
  fs::remove(order / costs_file);
  const support::MemoryFile output;
  host::StopSignals signals;
  host::Process process(command, output.descriptor(), output.descriptor());
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::nanoseconds(timeout_ns);
  std::optional<int> status;
  while (!(status = process.poll()) && std::chrono::steady_clock::now() < deadline) {
    if (signals.received()) throw MachineError("stopped by a signal");
    signals.wait(std::chrono::milliseconds(100));
  }
  const std::optional<std::string> costs = support::read_file(order / costs_file);
  if (!costs) {
    const std::string said(support::trim(support::read_file(output.path(), 0, 2000).value_or("")));
    const std::string message =
        status ? "the replay failed:\n" + said
               : fmt::format("the replay did not end within {}; see --timeout and --scale",
                             support::format_time(static_cast<double>(timeout_ns)));
    if (status == support::exit_stopped) throw MachineError(message);
    if (status == support::exit_bad_input) throw InputError(message);
    throw ReplayFailure(message);
  }
  ReplayOutcome outcome{0, std::vector<workload::KindCost>(script.kinds.size()),
                        std::vector<std::string>(script.kinds.size())};
  for (const std::string& line : support::split(support::trim(*costs), '\n'))
    add_costs_line(outcome, line);
  return outcome;
}

}  // namespace

ReplayLaunches launch_replays(const workload::Script& script, const config::Experiment& experiment,
                              const site::Site& site, site::JobShape shape,
                              const fs::path& tuning) {
  // This finds a deadlock before it costs node-hours.
  workload::predict_costs(script, std::vector<double>(script.kinds.size()));
  const site::Library& library = site.libraries.front();
  const OrderDirectory order;
  site::LaunchRequest plain = request_for(experiment, site, shape, order.path);
  plain.uses_gpus = !script.kinds.empty() && script.kinds.front().call.memory == Memory::device;
  site::LaunchRequest tuned = plain;
  if (!tuning.empty() && !library.catalogue.is_simulated()) {
    const rules::SafeEnvironment safe =
        rules::safe_environment_of(rules::read_decision_table(tuning), tuning, order.path);
    for (const std::string& warning : safe.warnings) spdlog::warn("{}", warning);
    for (const auto& [name, value] : safe.variables) {
      tuned.environment.push_back(fmt::format("{}={}", name, value));
    }
  }
  support::DraftFile parts(order.path / parts_file);
  for (int rank = 0; rank < shape.ranks; ++rank) parts.write(part_line(script, rank));
  parts.commit();

  constexpr std::int64_t usual_timeout_ns = 3'600'000'000'000;
  const std::int64_t timeout_ns = experiment.places.contains("measure.timeout")
                                      ? experiment.method.timeout_ns
                                      : usual_timeout_ns;
  const int launches = library.catalogue.is_simulated() ? 1 : experiment.method.launches;
  ReplayLaunches result;
  for (int round = 1; round <= launches; ++round) {
    // Each goes first in turn.
    for (const bool is_tuned : {round % 2 == 0, round % 2 == 1}) {
      if (is_tuned && tuning.empty()) continue;
      spdlog::info("round {} of {}, {}", round, launches, is_tuned ? "tuned" : "default");
      fs::remove(order.path / tuning_link);
      if (is_tuned) fs::create_directory_symlink(tuning, order.path / tuning_link);
      (is_tuned ? result.tuned : result.plain)
          .push_back(launch_once(site::launcher_command(site, library, is_tuned ? tuned : plain),
                                 script, order.path, timeout_ns));
    }
  }
  return result;
}

}  // namespace collscope::replay
