// The command line's part in jobs that have no MPI.
#include <set>

#include "cli/main/options.hpp"
#include "launcher/job.hpp"
#include "launcher/launch_ranks.hpp"

namespace collscope::cli {

int launch_ranks_command(int argc, char** argv) {
  CLI::App app;
  launcher::LaunchArguments arguments;
  app.add_option("--launch-ranks", arguments.ranks)->check(CLI::PositiveNumber);
  app.add_option("--ranks-per-node", arguments.ranks_per_node);
  app.add_option("--binding", arguments.binding);
  app.add_option("--pass", arguments.variables)->allow_extra_args(false);
  char** dashes = std::find(argv, argv + argc, std::string_view("--"));
  if (argv + argc - dashes < 2) throw InputError("give the runner's command after --");
  arguments.command.assign(dashes + 1, argv + argc);
  app.parse(static_cast<int>(dashes - argv), argv);
  return launcher::launch_ranks(arguments);
}

// Those that run a user's program, or that only read files, are each process's own business.
bool is_command_of_job(int argc, char** argv) {
  const std::set<std::string_view> launching{"run", "resume", "tune", "replay", "plan", "doctor"};
  const std::set<std::string_view> words(argv, argv + argc);
  return argc > 1 && launching.contains(argv[1]) && launcher::is_in_job() &&
         !words.contains("--") && !words.contains("--help") && !words.contains("-h");
}

}  // namespace collscope::cli
