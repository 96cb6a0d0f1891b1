// The command line: the commands that make, try and apply a tuning.
#include "cli/main/options.hpp"

namespace collscope::cli {
namespace {

constexpr const char* any_bits_help = "Allow an allreduce whose last bits may differ between ranks";
constexpr const char* host_buffers_help = "Promise that MPI never gets GPU memory";

CLI::Option* add_pairs_option(CLI::App& command, interpose::TrialOptions& trial) {
  return command
      .add_option("--pairs", trial.pairs,
                  "Time this many pairs of runs (default: 6, or 10 if those leave doubt)")
      ->check(CLI::Range(1, 10'000));
}

void add_tune(CLI::App& app, Options& o) {
  CLI::App& tune = add_command(app, "tune", "Search, confirm, and write rules into DIR/tuning",
                               "collscope tune --ranks 64 --budget 10min --out tuned");
  tune.add_option("--out", o.run.out, out_help);
  tune.add_option("--margin", o.tune.margin, "Keep the default below this gain (default: 3%)");
  CLI::Option* workload = tune.add_option_function<std::string>(
      "--workload",
      [&](const std::string& source) {
        o.tune.workload.sources.assign(source.empty() ? 0 : 1, source);
      },
      "Tune the calls of a recording, trace or model");
  CLI::Option* submit = tune.add_flag("--submit", o.tune.submit, "Run in a batch job");
  CLI::Option* from =
      tune.add_option("--from", o.tune.from, "Only derive unconfirmed rules from this run")
          ->excludes(workload, submit);
  CLI::Option* recheck =
      tune.add_option("--recheck", o.tune.recheck, "Only recheck this tuning and rewrite its files")
          ->excludes(workload, submit, from);
  tune.add_flag("--resume", o.run.resumes, resume_help)->excludes(submit, from, recheck);
  tune.add_flag("--no-preload", o.tune.no_preload, "Use only what the library can run by itself");
  tune.add_flag("--commutative", o.tune.commutative,
                "Allow Open MPI algorithms that need a commutative operator");
  tune.add_flag("--any-bits", o.tune.any_bits, any_bits_help);
  tune.add_flag("--extrapolate", o.tune.extrapolate,
                "Also predict rules for up to twice the most ranks measured");
  add_pairs_option(tune, o.tune.trial)->group("With a command");
  tune.add_flag("--host-buffers", o.exec.host_buffers, host_buffers_help)->group("With a command");
  tune.footer(
      tune.get_footer() +
      "\n  collscope tune --out tuned -- mpirun -n 64 ./program   # record, tune and try it");
  add_shape_options(tune, o.tune.workload, workload);
  add_site_option(tune, o.run.site);
  driver::add_display_options(tune, o.display, "Also show the rules that were set aside, and why");
  driver::add_experiment_options(tune, o.run.experiment);
  add_job_options(tune, o.run);
  for (const char* name : batch_flags) tune.get_option(name)->needs(submit);
  tune.callback([&] {
    o.tune.program = o.exec;
    o.exit_code = tune_command(o.tune, o.run, o.display);
  });
}

void add_exec_and_record(CLI::App& app, Options& o) {
  CLI::App& exec = add_command(app, "exec", "Run an unmodified application with a tuning",
                               "collscope exec --tuning tuned -- mpirun -n 64 ./program");
  exec.add_option("--tuning", o.exec.tuning, "Apply this result of `collscope tune`")->required();
  exec.add_flag("--report", o.exec.report, "Print what was replaced, when MPI ends");
  exec.add_flag("--any-bits", o.exec.any_bits, any_bits_help);
  exec.add_flag("--host-buffers", o.exec.host_buffers, host_buffers_help);
  exec.callback([&] { interpose::exec_with_tuning(o.exec); });

  CLI::App& record = add_command(app, "record", "Capture an application's collectives",
                                 "collscope record --out app.jsonl -- mpirun -n 64 ./program");
  record.add_option("--out", o.exec.out, "Write the workload into this new file")->required();
  record
      .add_option("--most-calls", o.exec.most_calls, "Limit the calls per rank (default: 1000000)")
      ->check(CLI::PositiveNumber);
  record.callback([&] { o.exit_code = interpose::record_application(o.exec); });
  for (CLI::App* command : {&exec, &record}) {
    command->add_option("command", o.exec.command, "The application's command line, after --");
  }
}

void add_trial(CLI::App& app, Options& o) {
  CLI::App& trial = add_command(app, "trial", "Time a real program with and without a tuning",
                                "collscope trial --tuning tuned -- mpirun -n 64 ./program");
  trial.add_option("--tuning", o.exec.tuning, "Try this result of `collscope tune`")->required();
  add_pairs_option(trial, o.tune.trial);
  trial.add_option("--out", o.run.out, "Keep each run's output in this new directory");
  trial.add_flag("--any-bits", o.exec.any_bits, any_bits_help);
  trial.add_flag("--host-buffers", o.exec.host_buffers, host_buffers_help);
  trial.add_option("command", o.exec.command, "The application's command line, after --");
  trial.footer(trial.get_footer() +
               "\n\nExit codes: 0 faster or the same, 1 slower or failing under the tuning, 2 bad "
               "input, 4 cannot judge");
  driver::add_display_options(trial, o.display, nullptr);
  trial.callback([&] {
    o.exit_code = trial_command(o.exec, {o.tune.trial.pairs, o.run.out}, o.display);
  });
}

void add_rules(CLI::App& app, Options& o) {
  CLI::App& rules = add_command(
      app, "rules", "Say what any job would get from a tuning",
      "collscope rules tuned --collectives allreduce --ranks 96 --nodes 3 --sizes 8,1MiB");
  rules.add_option("tuning", o.rules.tuning, "A result of `collscope tune`")->required();
  for (const config::ExperimentKey& key : std::initializer_list<config::ExperimentKey>{
           {"collectives", "Select collectives (default: those with rules)"},
           {"ranks", "Ask for jobs of these rank counts (default: the map of all)"},
           {"sizes", "Ask for these sizes of the whole vector"},
           {"modes", "Select blocking, nonblocking or persistent calls"},
           {"memory", "Select host or device memory"}}) {
    driver::add_key_option(rules, key, o.rules.flags);
  }
  rules.add_option("--nodes", o.rules.nodes, "Ask for jobs on these node counts (default: any)");
  rules.add_flag("--no-preload", o.rules.no_preload,
                 "Answer for a job that has only the library's rules");
  rules.add_option("--plot", o.rules.plot, "Draw the map into this folder")
      ->excludes("--ranks", "--nodes", "--sizes");
  driver::add_display_options(rules, o.display, "List the map's exact ranges");
  rules.callback([&] { o.exit_code = rules_command(o.rules, o.display); });
}

void add_deploy(CLI::App& app, Options& o) {
  CLI::App& deploy = add_command(app, "deploy", "Put a tuning in force for all users, or undo that",
                                 "collscope deploy tuned --modulefiles /opt/modulefiles");
  deploy.add_option("tuning", o.deploy.tuning, "A result of `collscope tune`");
  CLI::Option* modulefiles =
      deploy.add_option("--modulefiles", o.deploy.modulefiles,
                        "Write a Tcl and a Lua modulefile into this directory");
  deploy.add_option("--name", o.deploy.name, "Name the module (default: collscope-tuning)")
      ->needs(modulefiles);
  deploy
      .add_flag("--no-preload", o.deploy.no_preload, "Give the module only the library's own rules")
      ->needs(modulefiles);
  deploy
      .add_option_function<std::string>(
          "--library-config", [&](const std::string& file) { o.deploy.library_config = file; },
          "Add the library's rules to this file (default: Open MPI's own)")
      ->expected(0, 1)
      ->excludes(modulefiles);
  CLI::Option* undo = deploy.add_flag("--undo")->description("Take the tuning out again");
  add_site_option(deploy, o.run.site);
  deploy.callback(
      [&o, undo] { o.exit_code = deploy_command(o.deploy, undo->count() > 0, o.run.site); });
}

void add_calibrate(CLI::App& app, Options& o) {
  CLI::App& calibrate =
      add_command(app, "calibrate", "Fit a simulated machine to measured or imported runs",
                  "collscope calibrate results/survey --out machine.xml");
  calibrate.add_option("directories", o.calibrate.directories, "Run directories")->required();
  calibrate.add_option("--out", o.calibrate.out, "Write the SimGrid platform into this file")
      ->required();
  calibrate.add_option("--libraries", o.calibrate.library,
                       "Use this library of the runs (default: the first one's)");
  driver::add_display_options(calibrate, o.display, "List every case, with its prediction");
  calibrate.callback([&] { o.exit_code = calibrate_command(o.calibrate, o.display); });
}

}  // namespace

void add_tuning_commands(CLI::App& app, Options& options) {
  add_tune(app, options);
  add_rules(app, options);
  add_exec_and_record(app, options);
  add_trial(app, options);
  add_deploy(app, options);
  add_calibrate(app, options);
}

}  // namespace collscope::cli
