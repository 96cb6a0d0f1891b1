// The command line: the commands that read results.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/main/options.hpp"
#include "support/text.hpp"

namespace collscope::cli {
namespace {

using Described = std::initializer_list<std::pair<const char*, const char*>>;

void add_show(CLI::App& app, Options& o) {
  CLI::App& show = add_command(app, "show", "Print a run's table, and rebuild its summary.csv",
                               "collscope show results/survey --all");
  show.add_option("directory", o.directory, "A run directory")->required();
  driver::add_display_options(show, o.display, "Show every algorithm, not just the best");
  show.add_flag("--samples", o.samples, "Print every sample as CSV instead")->excludes("--json");
  show.add_flag("--findings", o.findings, "Print what the run shows, in sentences")
      ->excludes("--samples");
  show.add_flag("--system", o.system,
                "Print the machine and software; --all adds the library's variables")
      ->excludes("--samples", "--findings");
  show.add_flag("--follow", o.follow, "Wait for the run's batch jobs first")
      ->excludes("--samples", "--findings", "--system");
  show.add_option("--among", o.among,
                  "Show only the cases whose ids are in this file, and the best of them")
      ->excludes("--samples", "--findings", "--system", "--follow");
  show.callback([&] {
    o.exit_code = o.samples          ? samples_command(o.directory)
                  : !o.among.empty() ? among_command(o.directory, o.among, o.display)
                  : o.findings       ? findings_command(o.directory, o.display.format)
                  : o.system         ? system_command(o.directory, o.display)
                                     : show_command(o.directory, o.follow, o.display);
  });
}

// Python checks the values.
void add_forwarded_options(CLI::App& command, DrawOptions& draw, const char* group,
                           Described options) {
  for (const auto& [names, help] : options) {
    const auto forward =
        [&draw, flag = support::split(names, ',').front()](const std::vector<std::string>& values) {
          for (const std::string& value : values)
            draw.flags.push_back(fmt::format("{}={}", flag, value));
        };
    command.add_option_function<std::vector<std::string>>(names, forward, help)
        ->allow_extra_args(false)
        ->type_name("")
        ->group(group);
  }
}

void add_plot_and_report(CLI::App& app, Options& o) {
  CLI::App& plot = add_command(app, "plot", "Draw figures for a paper, each with its CSV",
                               "collscope plot results/survey --kind speedup --width single");
  plot.add_option("--out", o.draw.out,
                  "The folder for the figures. Default: plots/ in the first run.");
  add_forwarded_options(
      plot, o.draw, "Figures",
      {{"--kinds,--kind",
        "The kinds of figure: latency, bandwidth, speedup, overlap, slowdown, scaling, winners, "
        "matrix, distribution, samples, phases, traffic, settings or table. Default: all that the "
        "cases allow."},
       {"--formats,--format", "The file formats: png, pdf or svg. Default: png,pdf."},
       {"--width", "The width: a single or double column, or a number of inches. Default: double."},
       {"--facet", "Each value of these columns gets a panel. Default: ranks."},
       {"--series", "Each value of this column gets a line. Default: algorithm."},
       {"--title", "This title replaces the description of the cases."},
       {"--topology",
        "The network for the traffic figure: a file, or a shape such as dragonfly:4x8."},
       {"--groups",
        "Each network group and its ranks for the traffic figure, such as \"8x2 9x7\"."}});
  plot.add_flag_callback(
          "--no-title", [&] { o.draw.flags.emplace_back("--title="); },
          "Leave out the title, for a figure that has a caption.")
      ->group("Figures");
  CLI::App& report =
      add_command(app, "report", "Write one HTML page of findings, figures and tables",
                  "collscope report results/survey");
  report.add_option("--out", o.draw.out,
                    "The file to write. Default: report.html in the first run.");
  for (CLI::App* command : {&plot, &report}) {
    command->add_option("directories", o.draw.directories, "Run directories")->required();
  }
  add_forwarded_options(
      plot, o.draw, "Cases",
      {{"--collectives", "Draw only these collectives, such as allreduce,bcast."},
       {"--algorithms", "Draw only these algorithms, by name or pattern; -NAME excludes."},
       {"--sizes", "Draw only these sizes, such as 4K,1MiB or 8:1MiB."},
       {"--ranks", "Draw only these numbers of ranks, such as 64,128 or 16:256."},
       {"--where",
        "Draw only the cases that meet a condition on any column, such as library=MPICH* or "
        "'speedup>1.1'. The flag may be repeated."}});
  plot.callback([&] { o.exit_code = plot_command(o.draw); });
  report.callback([&] { o.exit_code = report_command(o.draw); });
}

void add_import(CLI::App& app, Options& o) {
  CLI::App& command = add_command(
      app, "import", "Make a run of results of PICO, OMB, IMB, nccl-tests or rccl-tests",
      "collscope import osu_8.txt osu_16.txt --ranks 8,16 --out results/osu");
  command.add_option("paths", o.importing.paths, "Files, folders and archives")->required();
  command.add_option("--out", o.importing.out, "Write into this new run directory")->required();
  std::map<std::string, std::string>& flags = o.importing.flags;
  driver::add_key_option(command, {"name", "Give the run this name (default: the directory's)"},
                         flags);
  driver::add_key_option(
      command, {"statistic", "Take the mean or max over ranks (default: OMB's mean, IMB's max)"},
      flags);
  command.add_flag("--pool", o.importing.pool,
                   "Take tables of the same calls for repetitions, whatever stands around them");
  driver::add_display_options(command, o.display, "Show every algorithm, not just the best");
  for (const auto& [names, help] : Described{
           {"--ranks", "Give the rank count, for OMB and shortened logs"},
           {"--nodes", "Give the node count, for OMB and IMB"},
           {"--collectives,--collective",
            "Name the collective, for older nccl-tests and PICO without its metadata"},
           {"--algorithms,--algorithm", "Name the algorithm that was forced (default: default)"},
           {"--libraries,--library", "Name the library, such as 'Open MPI 5.0.7'"},
           {"--datatypes,--datatype", "Name the datatype, for older OMB and PICO's GPU runs"},
           {"--settings,--setting", "Record a setting, such as UCX_TLS=tcp; may be repeated"}}) {
    const std::string key = support::split(names, ',').front().substr(2);
    const auto store = [&flags, key](const std::vector<std::string>& texts) {
      flags[key] = fmt::format("{}", fmt::join(texts, key == "settings" ? ";" : ","));
    };
    command.add_option_function<std::vector<std::string>>(names, store, help)
        ->allow_extra_args(false)
        ->type_name("")
        ->group("What the files do not say (one value, or one for each path)");
  }
  command.callback([&] { o.exit_code = import_command(o.importing, o.display); });
}

void add_case_options(CLI::App& command, std::map<std::string, std::string>& flags) {
  for (const auto& [key, help] :
       Described{{"collectives", "Choose these collectives, such as allreduce,bcast."},
                 {"algorithms", "Choose these algorithms, by name or pattern; -NAME excludes."},
                 {"sizes", "Choose these sizes, such as 4K,1MiB or 8:1MiB:x8."},
                 {"size_is", "Whether a size is the total (default) or one rank's block."},
                 {"ranks", "Choose these numbers of ranks, such as 64."},
                 {"datatypes", "Choose these element types, such as float32."},
                 {"roots", "Choose these root ranks, such as 0."},
                 {"libraries", "Choose these of a run's libraries, such as mpich."},
                 {"settings", "Choose these of a run's settings, such as platform=torus."}}) {
    driver::add_key_option(command, {key, help}, flags)->group("Cases");
  }
}

void add_network_options(CLI::App& command, analysis::NetworkOptions& network) {
  CLI::Option* groups = command.add_option(
      "--groups", network.groups, "List each group and its ranks in rank order, as in \"8x2 9x7\"");
  CLI::Option* topology =
      command.add_option("--topology", network.topology,
                         "Count on a topology.conf, topology.yaml[:NAME], a host map, "
                         "slurm, dragonfly:4x8, fattree:16 or torus:8x8");
  CLI::Option* site =
      command.add_option("--site", network.site, "Count on this site's network map");
  topology->excludes(groups);
  site->excludes(groups, topology);
  for (CLI::Option* option : {groups, topology, site}) option->group("Network");
}

void add_explain_and_traffic(CLI::App& app, Options& o) {
  CLI::App& explain =
      add_command(app, "explain", "Say where a case's time goes, and who is slow",
                  "collscope explain results/survey --algorithms ref/ring --sizes 2MiB");
  explain.add_option("directory", o.explain.directory, "A run directory, best with --phases")
      ->required();
  explain.add_flag("--steps", o.explain.steps,
                   "Show every step; with --csv or --json, of every rank");
  explain.add_flag("--path", o.explain.path,
                   "Show only the critical path; with --steps, rank by rank");
  explain
      .add_option("--timeline", o.explain.timeline,
                  "Write the timeline to this file (default: DIR/timeline.json)")
      ->excludes("--path");
  driver::add_display_options(explain, o.display, nullptr);
  add_case_options(explain, o.explain.flags);
  add_network_options(explain, o.explain.network);
  explain.callback([&] { o.exit_code = explain_command(o.explain, o.display); });

  CLI::App& traffic =
      add_command(app, "traffic", "Count the bytes that cross each level of a network",
                  "collscope traffic --algorithms 'ref/rabenseifner,ref/bine_bandwidth' --groups "
                  "'0x5 1x6 2x5'");
  traffic.add_option("source,--allocations", o.traffic.source,
                     "A run directory, or a CSV file with a column `groups` or `hosts`");
  CLI::Option* steps = traffic.add_flag("--steps", o.traffic.steps, "Print one row for each step");
  traffic
      .add_option("--reorder", o.traffic.host_file, "Write a host file with a better rank order")
      ->excludes(steps);
  driver::add_display_options(traffic, o.display, nullptr);
  add_case_options(traffic, o.traffic.flags);
  add_network_options(traffic, o.traffic.network);
  traffic
      .add_option("--hosts", o.traffic.network.hosts,
                  "Name the hosts, as n[1-4] or in a host file (default: the SLURM job's)")
      ->group("Network");
  driver::add_key_option(
      traffic, {"ranks_per_node", "The number of ranks on each node. Default: 1."}, o.traffic.flags)
      ->group("Network");
  traffic.callback([&] { o.exit_code = traffic_command(o.traffic, o.display); });
}

void add_compare(CLI::App& app, Options& o) {
  CLI::App& compare = add_command(app, "compare", "Judge each case of a new run against an old one",
                                  "collscope compare results/before results/after --threshold 10%");
  compare.add_option("old", o.compare.old_run, "The run directory to compare with")->required();
  compare.add_option("new", o.compare.new_run, "The run directory to judge")->required();
  compare.add_option("--threshold", o.compare.threshold,
                     "Smaller changes do not count (default: 5%)");
  compare.add_flag("--strict", o.compare.strict,
                   "Go by the medians where there is no verdict, and fail on missing cases");
  compare.add_flag("--environment", o.compare.environment,
                   "Print only what differs in the environment");
  compare.footer(compare.get_footer() +
                 "\n\nExit codes: 0 no regression, 1 a regression, 2 bad input, 4 cannot judge");
  driver::add_display_options(compare, o.display, "List every case");
  add_case_options(compare, o.compare.flags);
  compare.callback([&] { o.exit_code = compare_command(o.compare, o.display); });
}

}  // namespace

void add_result_commands(CLI::App& app, Options& options) {
  add_show(app, options);
  add_plot_and_report(app, options);
  add_compare(app, options);
  add_import(app, options);
  add_explain_and_traffic(app, options);
}

}  // namespace collscope::cli
