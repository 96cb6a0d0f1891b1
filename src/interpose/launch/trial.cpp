#include "interpose/launch/trial.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <fstream>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "formats/rules/decision_table.hpp"
#include "host/process.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::interpose {
namespace {

constexpr int most_usual_pairs = 10;

// Every run has to read the same input from its start, which only a file allows.
fs::path repeatable_input() {
  fs::path input = fmt::format("/proc/{}/fd/0", getpid());
  std::error_code ignored;
  if (fs::is_regular_file(input, ignored)) return input;
  if (int waiting = 0;
      fs::is_fifo(input, ignored) && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0) {
    throw InputError(
        "the program runs many times, and a pipe can be read only once; redirect its input from a "
        "file, as in: < input.txt");
  }
  return "/dev/null";
}

std::vector<std::string> under_collscope(std::vector<std::string> words,
                                         const std::vector<std::string>& command) {
  words.insert(words.begin(), host::program_directory() / "collscope");
  words.emplace_back("--");
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

// Our lines begin with our name, and go on with an indent. A warning comes as MPI starts, and the
// report as it ends, so the whole output is searched.
std::string report_in(const fs::path& log) {
  std::ifstream output(log);
  std::string report;
  bool is_ours = false;
  for (std::string line; std::getline(output, line);) {
    is_ours = line.starts_with("collscope: ") || line.starts_with("warning: ") ||
              (is_ours && line.starts_with("  "));
    if (is_ours) report += line + '\n';
  }
  return report;
}

struct Finished {
  double wall_ns;
  /// What collscope printed among its output.
  std::string report;
};

// `log` may be empty. `how` completes "the command failed".
Finished run_once(const std::vector<std::string>& words, const fs::path& log, const char* how,
                  bool is_tuned) {
  constexpr std::int64_t shown_bytes = 1 << 16;
  using Clock = std::chrono::steady_clock;
  const support::MemoryFile unnamed;
  const fs::path path = log.empty() ? unnamed.path() : log;
  const support::File file(path, O_WRONLY | O_CREAT | O_APPEND);
  const host::Command command{.environment = {}, .arguments = words, .input = repeatable_input()};
  host::StopSignals signals;
  const Clock::time_point start = Clock::now();
  host::Process process(command, file.descriptor(), file.descriptor());
  while (!process.poll()) {
    signals.wait(std::chrono::seconds(1));
    if (signals.received()) throw MachineError("stopped by a signal");
  }
  const std::chrono::duration<double, std::nano> wall = Clock::now() - start;
  if (process.wait() == 0) return {wall.count(), is_tuned ? report_in(path) : ""};
  const auto bytes = static_cast<std::int64_t>(fs::file_size(path));
  const std::string output =
      support::read_file(path, std::max<std::int64_t>(bytes - shown_bytes, 0)).value_or("");
  throw ProgramFailure(
      fmt::format("the command failed {}, with exit code {}{}", how, process.wait(),
                  output.empty() ? " and no output" : fmt::format(":\n{}", support::trim(output))),
      is_tuned);
}

}  // namespace

Trial run_trial(const ExecOptions& exec, const TrialOptions& options) {
  program_of(exec.command);
  // The first word stays as it was typed, since Open MPI's mpirun acts on a full path.
  std::vector<std::string> plain{"/usr/bin/env"};
  plain.insert(plain.end(), exec.command.begin(), exec.command.end());
  const fs::path tuning = rules::tuning_directory(exec.tuning);
  // `exec` would go on with the defaults, and the trial would compare the program with itself.
  const bool is_for_torch = rules::read_decision_table(tuning).family == LibraryFamily::gloo;
  std::vector<std::string> flags{"exec", "--report", "--tuning", tuning};
  if (exec.any_bits) flags.emplace_back("--any-bits");
  if (exec.host_buffers) flags.emplace_back("--host-buffers");
  const std::vector<std::string> tuned = under_collscope(flags, exec.command);
  const auto run = [&](bool is_tuned, const std::string& name) {
    return run_once(is_tuned ? tuned : plain,
                    options.logs.empty() ? "" : options.logs / (name + ".log"),
                    is_tuned ? "under the tuning" : "without any tuning", is_tuned);
  };
  if (!options.logs.empty()) fs::create_directories(options.logs);
  spdlog::info("a first run, which warms the caches and is not counted");
  run(false, "warm-up");
  Trial trial;
  std::vector<double> speedups;
  for (int pair = 1; pair <= (options.pairs > 0 ? options.pairs : most_usual_pairs); ++pair) {
    // The order alternates, so that a drift favours neither.
    for (const bool is_tuned : {pair % 2 == 1, pair % 2 == 0}) {
      const auto [wall_ns, report] =
          run(is_tuned, fmt::format("{}-{}", is_tuned ? "tuned" : "default", pair));
      (is_tuned ? trial.tuned_ns : trial.default_ns).push_back(wall_ns);
      if (!is_tuned || pair > 1) continue;
      trial.report = report;
      if (trial.report.find("keeps its defaults") != std::string::npos)
        throw InputError(fmt::format("the tuning does not reach this program:\n{}",
                                     support::trim(trial.report)));
      if (is_for_torch && trial.report.find("collscope: ") == std::string::npos) {
        throw InputError(
            "the tuning does not reach this program; it is for torch.distributed with Gloo or "
            "collscope, in PyTorch 2.5 or later");
      }
    }
    spdlog::info("pair {}: {} by default, {} tuned", pair,
                 support::format_time(trial.default_ns.back()),
                 support::format_time(trial.tuned_ns.back()));
    speedups.push_back(trial.default_ns.back() / trial.tuned_ns.back());
    trial.comparison = stats::compare_pairs(speedups);
    // Under torchrun each node has a trial of its own, and all must make the same runs.
    if (options.pairs == 0 && !is_for_torch && pair == stats::fewest_for_interval &&
        trial.comparison.verdict != stats::Verdict::inconclusive) {
      break;
    }
  }
  return trial;
}

void record_for_trial(const std::vector<std::string>& command, const fs::path& recording,
                      const fs::path& log) {
  program_of(command);
  run_once(under_collscope({"record", "--out", recording}, command), log, "while it was recorded",
           false);
}

}  // namespace collscope::interpose
