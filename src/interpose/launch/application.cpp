#include "interpose/launch/application.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "formats/rules/decision_table.hpp"
#include "formats/rules/library_files.hpp"
#include "host/environment.hpp"
#include "host/process.hpp"
#include "host/symbol_table.hpp"
#include "interpose/launch/preloading.hpp"
#include "interpose/shim/hooks.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "workload/recording_marker.hpp"

namespace collscope::interpose {
namespace {

using Variables = std::map<std::string, std::string>;

// As in `mpirun collscope exec -- ./program`.
std::optional<std::string> launched_rank() {
  for (const char* name : {"PMIX_RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK", "PALS_RANKID"}) {
    if (auto rank = host::environment_variable(name)) return rank;
  }
  return host::environment_variable("TORCHELASTIC_RUN_ID") ? host::environment_variable("RANK")
                                                           : std::nullopt;
}

// PyTorch finds a plug-in in this folder, which puts our back end in Gloo's place.
void add_torch_plugin() {
  const std::string before = host::environment_variable("PYTHONPATH").value_or("");
  const std::string path =
      before + (before.empty() ? "" : ":") + host::shared_path("torch").string();
  setenv("PYTHONPATH", path.c_str(), 1);
  setenv("COLLSCOPE_PROGRAM", (host::program_directory() / "collscope").c_str(), 1);
}

// No preloaded library comes between such a program and its MPI, so none can give the reason.
void warn_of_static_mpi(const std::vector<std::string>& command) {
  if (launched_rank().value_or("0") != "0") return;
  for (const std::string& word : command) {
    if (const auto file = host::find_program(word);
        file && host::defines_function(*file, "PMPI_Init")) {
      spdlog::warn(
          "{} has MPI linked statically, so none of its calls can be replaced or recorded; link it "
          "with the shared library, or source a tuning's env.sh for the library's own rules",
          support::shell_quote(word));
      return;
    }
  }
}

// The command keeps this process's terminal, group and signals.
[[noreturn]] void replace_process(const fs::path& program, std::vector<std::string> words,
                                  Variables variables, bool preloads = true) {
  PreloadedCommand command{std::move(words), std::move(variables)};
  if (preloads && !command.variables.empty()) {
    warn_of_static_mpi(command.words);
    if (launched_rank()) command.variables[shim::everywhere_variable] = "1";
    add_preload(command, program);
  }
  for (const auto& [name, value] : command.variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments;
  arguments.reserve(command.words.size() + 1);
  for (std::string& word : command.words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execvp(program.c_str(), arguments.data());
  throw MachineError(fmt::format("cannot start {}: {}", program.string(), std::strerror(errno)));
}

// Passes on the signals that are sent to this process alone; a terminal's reach both.
int wait_for(pid_t child, const sigset_t& signals) {
  for (int status = 0;;) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&signals, &info);
    if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL) kill(child, signal);
    if (waitpid(child, &status, WNOHANG) == child) return host::exit_status_of(status);
  }
}

// An older table may hold a variable that forces an algorithm on every call.
void add_nccl_variable(const std::string& name, const std::string& value, Variables& variables) {
  const bool speaks = launched_rank().value_or("0") == "0";
  if (rules::forces_an_algorithm(name)) {
    if (speaks)
      spdlog::warn(
          "{}={} is left out: it would force an algorithm on calls that were never checked", name,
          value);
    return;
  }
  const std::string own = host::environment_variable(name.c_str()).value_or(value);
  if (name == "NCCL_TUNER_PLUGIN" && own != value && speaks) {
    spdlog::warn("NCCL takes one tuner, so collscope's replaces {}", own);
  }
  variables[name] = value;
}

}  // namespace

fs::path program_of(const std::vector<std::string>& command) {
  if (command.empty())
    throw InputError("give the command after --, as in: -- mpirun -n 2 ./program");
  const std::optional<fs::path> program = host::find_program(command.front());
  if (!program) {
    throw InputError(fmt::format("cannot find the program {}; check its path",
                                 support::shell_quote(command.front())));
  }
  return *program;
}

void exec_with_tuning(const ExecOptions& options) {
  const fs::path program = program_of(options.command);
  const fs::path directory = rules::tuning_directory(options.tuning);
  if (!fs::exists(directory) || (fs::exists(directory / "manifest.json") && !launched_rank())) {
    throw InputError(
        fmt::format("{} has no tuning; `collscope tune --out DIR` makes one, and "
                    "`collscope resume DIR` finishes it",
                    options.tuning));
  }
  Variables variables{{shim::tuning_variable, directory}};
  if (options.report) variables[shim::report_variable] = "1";
  if (options.any_bits) variables[shim::any_bits_variable] = "1";
  if (options.host_buffers) variables[shim::host_buffers_variable] = "1";
  bool is_for_torch = false;
  try {
    const rules::DecisionTable table = rules::read_decision_table(directory);
    is_for_torch = table.family == LibraryFamily::gloo;
    if (is_for_torch) add_torch_plugin();
    // The interposer sets MPI's variables, once it knows the library. NCCL may run without MPI.
    for (const auto& [name, value] : rules::environment_of(table, directory)) {
      if (name.find("NCCL_") != std::string::npos) add_nccl_variable(name, value, variables);
    }
  } catch (const std::runtime_error& error) {
    // Ranks must find out together, and so leave it to the interposer.
    if (!launched_rank()) {
      spdlog::warn(
          "{}; the library keeps its defaults. Run `collscope tune` again for a sound table",
          error.what());
      variables.clear();
    }
  }
  replace_process(program, options.command, variables, !is_for_torch);
}

int record_application(const ExecOptions& options) {
  const fs::path program = program_of(options.command);
  const fs::path file = fs::absolute(options.out);
  if (fs::exists(fs::symlink_status(file)))
    throw InputError(fmt::format("{} exists; give another --out", options.out));
  if (access(file.parent_path().c_str(), W_OK) != 0) {
    throw InputError(
        fmt::format("cannot write into {}; give another --out", file.parent_path().string()));
  }
  Variables variables{{shim::record_variable, file},
                      {shim::most_calls_variable, std::to_string(options.most_calls)}};
  add_torch_plugin();
  // Only rank 0 writes, so only it needs a parent that checks the outcome.
  if (launched_rank().value_or("0") != "0") replace_process(program, options.command, variables);
  const workload::RecordingMarker marker(file);
  variables[workload::recording_marker_variable] = marker.path();
  sigset_t signals;
  sigemptyset(&signals);
  for (const int it : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) sigaddset(&signals, it);
  sigset_t before;
  sigprocmask(SIG_BLOCK, &signals, &before);
  const pid_t child = fork();
  if (child < 0)
    throw MachineError(fmt::format("cannot start a process: {}", std::strerror(errno)));
  if (child == 0) {
    sigprocmask(SIG_SETMASK, &before, nullptr);
    try {
      replace_process(program, options.command, variables);
    } catch (const std::exception& error) {
      // Unwinding would remove the parent's marker.
      spdlog::error("{}", error.what());
      _exit(support::exit_stopped);
    }
  }
  const int status = wait_for(child, signals);
  if (marker.shows_failure()) {
    spdlog::error(
        "a recording could not be written, and none of it is kept; make room, and record it again");
    return status != 0 ? status : support::exit_stopped;
  }
  if (fs::exists(file)) {
    spdlog::info("next: collscope explain {}, which says what a tuning could gain",
                 support::shell_quote(options.out));
    return status;
  }
  if (marker.shows_other_rank()) {
    spdlog::info("the recording is on the node of rank 0");
    return status;
  }
  spdlog::error(
      "nothing was recorded; the program must link MPI dynamically and reach MPI_Finalize, or use "
      "torch.distributed with Gloo or collscope and end without an error");
  return status != 0 ? status : support::exit_stopped;
}

}  // namespace collscope::interpose
