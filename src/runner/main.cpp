#include <CLI/CLI.hpp>

#include "backend/bootstrap.hpp"
#include "runner/modes.hpp"
#include "support/build_info.hpp"
#include "support/exit_code.hpp"

namespace collscope::runner {
namespace {

int run(int argc, char** argv) {
  CLI::App app("Measures one launch of an experiment, on the ranks that it was started with.",
               "collscope-runner");
  app.footer(
      "Example:\n  mpirun -n 4 collscope-runner survey.json --out results/survey\n"
      "Repeating the command adds launches; six give intervals.");
  app.set_version_flag("--version", build_info::version);
  driver::ExperimentArguments experiment;
  std::string out;
  results::Display display;
  driver::add_display_options(app, display, "Show every algorithm, not just the best");
  driver::add_experiment_options(app, experiment);
  app.add_option("--out", out, "The run directory: new, or of this same experiment");

  bool observes = false;
  app.add_flag("--observe-only", observes,
               "Time nothing, and find out which algorithms the library runs");

  // For `collscope`.
  std::vector<std::string> variables;
  const CLI::Option* probe = app.add_option("--probe", variables)->expected(0, -1)->group("");
  std::string launch;
  std::vector<std::string> function;
  app.add_option("--launch", launch)->group("");
  std::string fabric;
  app.add_option("--fabric", fabric)->group("");
  std::string replay;
  app.add_option("--replay", replay)->group("");
  std::string conformance;
  app.add_option("--conformance", conformance)->group("");
  app.add_option("--find-function", function)->expected(2)->group("");
  const CLI::Option* world = app.add_flag("--check-world")->group("");
  const CLI::Option* catalogue = app.add_flag("--catalogue")->group("");

  try {
    app.parse(argc, argv);
    if (catalogue->count() > 0) return print_catalogue();
    if (world->count() > 0) {
      backend::runtime().check_world();
      return support::exit_done;
    }
    if (!function.empty()) return find_function(function[0], function[1]);
    std::erase(variables, "");
    if (probe->count() > 0) return print_probe(variables);
    if (!conformance.empty()) return backend::runtime().run_conformance(conformance);
    if (!fabric.empty()) return run_ordered_fabric_launch(fabric);
    if (!replay.empty()) return run_ordered_replay(replay);
    if (!launch.empty()) return run_ordered_launch(launch, observes);
    if (out.empty()) throw CLI::RequiredError("--out DIR");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? support::exit_done : support::exit_bad_input;
  }
  return run_by_hand(experiment, out, observes, display);
}

}  // namespace
}  // namespace collscope::runner

int main(int argc, char** argv) {
  return collscope::driver::run_program([=] { return collscope::runner::run(argc, argv); });
}
