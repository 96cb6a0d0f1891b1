// The command line: `replay` and `export`.
#include "cli/main/options.hpp"

namespace collscope {
namespace {

using KeyHelp = std::initializer_list<ExperimentKey>;

void add_common_options(CLI::App& command, ReplayOptions& o, KeyHelp keys) {
  CLI::Option* workload = command.add_option(
      "workload", o.sources,
      "A recording; PyTorch or Chakra traces or flight recorder dumps, also in a folder or an "
      "archive; an NCCL log; an AICB or TraceLens table; or a model: a file, llama-7b, llama-70b "
      "or moe-8x7b");
  command.add_option("--tuning", o.tuning, "The directory that `collscope tune` wrote");
  command.add_option("--scale", o.scale, "Multiplies sizes and computation, such as 0.01 or 1/64")
      ->needs(workload)
      ->group("Workload");
  add_shape_options(command, o.shape, workload);
  for (const ExperimentKey& key : KeyHelp{
           {"ranks", "Where the workload does not say; for a model, it sets the data parallelism"},
           {"nodes", "With --ranks-per-node, in place of --ranks"},
           {"ranks_per_node", "Default: as recorded, or as the launcher places them"},
           {"memory", "host for MPI (default), or device for NCCL"}}) {
    add_key_option(command, key, o.flags);
  }
  for (const ExperimentKey& key : keys) add_key_option(command, key, o.flags);
}

void add_replay(CLI::App& app, Options& options) {
  ReplayOptions& o = options.replay;
  CLI::App& replay = add_command(app, "replay", "Time a workload's step, by default and tuned",
                                 "collscope replay llama-7b --libraries simgrid --tuning tuned");
  add_common_options(replay, o,
                     {{"libraries", "Such as mpich, or simgrid to simulate"},
                      {"settings", "Such as platform=fattree"},
                      {"measure.launches", "Default: 6"},
                      {"measure.timeout", "For each launch (default: 1 h)"}});
  replay.get_option("workload")->required();
  add_site_option(replay, o.site);
  CLI::Option* from =
      replay.add_option("--from", o.from, "Launch nothing, and estimate from this run's times");
  replay.add_flag("--extrapolate", o.extrapolate, "Allow sizes and node counts that it lacks")
      ->needs(from);
  CLI::Option* summary = replay.add_flag("--summary", o.summary, "Only list calls and bytes")
                             ->excludes(from, "--tuning", "--scale");
  replay.add_option("--save", o.out, "Only write the workload, as `collscope record` would")
      ->excludes(from, summary, "--tuning", "--scale");
  add_display_options(replay, options.display,
                      "Every kind of call, not just the ten that matter most");
  replay.callback([&] { options.exit_code = replay_command(o, options.display); });
}

void add_export(CLI::App& app, Options& options) {
  ReplayOptions& o = options.replay;
  CLI::App& command = add_command(
      app, "export", "Write a schedule or a workload for other tools",
      "collscope export --format msccl --algorithms ref/bine_bandwidth --ranks 8 --out bine.xml");
  command.add_option("--format", o.format, "goal, for LogGOPSim and ATLAHS; or msccl")->required();
  command.add_option("--out", o.out, "The file (default: standard output)");
  add_common_options(command, o,
                     {{"collectives", "Without a workload (default: allreduce)"},
                      {"algorithms", "The schedule; for a workload, those of calls without a rule"},
                      {"sizes", "Default: 1 MiB"},
                      {"datatypes", "Default: float32"},
                      {"roots", "Default: 0"},
                      {"in_place", "Default: false"}});
  command.add_option("--dialect", o.dialect, "msccl (default), or rccl");
  command
      .add_option("--local-gbs", o.local_gbs,
                  "For GOAL: the GB/s of reductions and copies (default: they are free)")
      ->check(CLI::Range(0.001, 1e9));
  command.callback([&] { options.exit_code = export_command(o); });
}

}  // namespace

void add_shape_options(CLI::App& command, WorkloadShape& shape, CLI::Option* workload) {
  for (CLI::Option* option :
       {command.add_option("--group-size", shape.group_sizes,
                           "Where a trace does not say: NAME=SIZE[:STRIDE], or SIZE for all"),
        command.add_option("--set", shape.changes,
                           "Changes a model, such as tensor=4,sharded=false")}) {
    option->delimiter(',')->allow_extra_args(false)->needs(workload)->group("Workload");
  }
  command.add_option("--gpus-per-process", shape.gpus_per_process, "Where NCCL's log does not say")
      ->check(CLI::PositiveNumber)
      ->needs(workload)
      ->group("Workload");
}

void add_workload_commands(CLI::App& app, Options& options) {
  add_replay(app, options);
  add_export(app, options);
}

}  // namespace collscope
