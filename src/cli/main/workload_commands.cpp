// The command line: `replay` and `export`.
#include "cli/main/options.hpp"

namespace collscope::cli {
namespace {

using KeyHelp = std::initializer_list<config::ExperimentKey>;

void add_common_options(CLI::App& command, WorkloadArguments& o, KeyHelp keys) {
  CLI::Option* workload = command.add_option(
      "workload", o.workload.sources,
      "A recording; PyTorch or Chakra traces or flight recorder dumps, also in a folder or an "
      "archive; an NCCL log; an AICB or TraceLens table; or a model: a file, llama-7b, llama-70b "
      "or moe-8x7b");
  command.add_option("--tuning", o.replay.tuning, "Apply this result of `collscope tune`");
  command.add_option("--scale", o.replay.scale, "Scale sizes and computation, such as 1/64")
      ->needs(workload)
      ->group("Workload");
  add_shape_options(command, o.workload, workload);
  for (const config::ExperimentKey& key :
       KeyHelp{{"ranks", "Give the rank count; for a model, it sets the data parallelism"},
               {"nodes", "Give the node count with --ranks-per-node, in place of --ranks"},
               {"ranks_per_node", "Set the ranks per node (default: as recorded or launched)"},
               {"memory", "Use host memory and MPI, or device memory and NCCL (default: host)"}}) {
    driver::add_key_option(command, key, o.flags);
  }
  for (const config::ExperimentKey& key : keys) driver::add_key_option(command, key, o.flags);
}

void add_replay(CLI::App& app, Options& options) {
  WorkloadArguments& o = options.workload;
  CLI::App& replay = add_command(app, "replay", "Time a workload's step, by default and tuned",
                                 "collscope replay llama-7b --libraries simgrid --tuning tuned");
  add_common_options(replay, o,
                     {{"libraries", "Use this library, such as mpich, or simgrid to simulate"},
                      {"settings", "Apply a setting, such as platform=fattree"},
                      {"measure.launches", "Launch the replay this many times (default: 6)"},
                      {"measure.timeout", "Limit each launch to this time (default: 1 h)"}});
  replay.get_option("workload")->required();
  add_site_option(replay, o.replay.site);
  CLI::Option* from = replay.add_option("--from", o.replay.from, "Only estimate from this run");
  replay.add_flag("--extrapolate", o.replay.extrapolate, "Allow unmeasured sizes and node counts")
      ->needs(from);
  CLI::Option* summary = replay.add_flag("--summary", o.summary, "Only list calls and bytes")
                             ->excludes(from, "--tuning", "--scale");
  replay.add_option("--save", o.out, "Only write the workload, as `collscope record` would")
      ->excludes(from, summary, "--tuning", "--scale");
  driver::add_display_options(replay, options.display, "Show all calls, not just the top ten");
  replay.callback([&] { options.exit_code = replay_command(o, options.display); });
}

void add_export(CLI::App& app, Options& options) {
  WorkloadArguments& o = options.workload;
  CLI::App& command = add_command(
      app, "export", "Write a schedule or a workload for other tools",
      "collscope export --format msccl --algorithms ref/bine_bandwidth --ranks 8 --out bine.xml");
  command.add_option("--format", o.format, "Write goal, for LogGOPSim and ATLAHS, or msccl")
      ->required();
  command.add_option("--out", o.out, "Write this file (default: standard output)");
  add_common_options(
      command, o,
      {{"collectives", "Export this collective, if there is no workload (default: allreduce)"},
       {"algorithms", "Export this schedule; in a workload, it serves the calls without a rule"},
       {"sizes", "Set the call's size (default: 1 MiB)"},
       {"datatypes", "Set the call's datatype (default: float32)"},
       {"roots", "Set the call's root (default: 0)"},
       {"in_place", "Make the call in place (default: false)"}});
  command.add_option("--dialect", o.dialect, "Write XML for msccl or rccl (default: msccl)");
  command
      .add_option("--local-gbs", o.local_gbs,
                  "In GOAL, reduce and copy at this many GB/s (default: free)")
      ->check(CLI::Range(0.001, 1e9));
  command.callback([&] { options.exit_code = export_command(o); });
}

}  // namespace

void add_shape_options(CLI::App& command, traces::WorkloadOptions& shape, CLI::Option* workload) {
  const auto add_groups = [&shape](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) shape.add_group(text);
  };
  for (CLI::Option* option :
       {command.add_option_function<std::vector<std::string>>(
            "--group-size", add_groups,
            "Give group sizes that a trace lacks, as NAME=SIZE[:STRIDE], or SIZE for all"),
        command.add_option("--set", shape.changes,
                           "Change a model, as in tensor=4,sharded=false")}) {
    option->delimiter(',')->allow_extra_args(false)->needs(workload)->group("Workload");
  }
  command
      .add_option("--gpus-per-process", shape.gpus_per_process,
                  "Give the GPUs of each process, if NCCL's log does not")
      ->check(CLI::PositiveNumber)
      ->needs(workload)
      ->group("Workload");
}

void add_workload_commands(CLI::App& app, Options& options) {
  add_replay(app, options);
  add_export(app, options);
}

}  // namespace collscope::cli
