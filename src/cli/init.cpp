#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "site/first_files.hpp"
#include "support/exit_code.hpp"
#include "support/output_file.hpp"
#include "support/text.hpp"

namespace collscope::cli {
namespace {

// A flag answers in advance. With `choices`, nothing else is taken.
void settle(bool may_ask, std::string& answer, const std::string& flag, const std::string& question,
            const std::vector<std::string>& choices = {}) {
  const auto objection = [&](const std::string& text) {
    return text.empty() || choices.empty() || std::ranges::count(choices, text) > 0
               ? ""
               : fmt::format("there is no \"{}\" here; {}", text, support::suggest(text, choices));
  };
  if (!objection(flag).empty()) throw InputError(objection(flag));
  if (!flag.empty()) answer = flag;
  for (std::string line; flag.empty() && may_ask;) {
    fmt::print(stderr, "{}{} [{}]: ", question,
               choices.empty() ? "" : fmt::format(" ({})", fmt::join(choices, ", ")),
               answer.empty() ? "none" : answer);
    if (!std::getline(std::cin, line)) throw InputError("no answer came; nothing is written");
    line = support::trim(line);
    if (line == "none") return answer.clear();
    if (line.empty()) return;
    if (objection(line).empty()) {
      answer = line;
      return;
    }
    fmt::print(stderr, "{}\n", objection(line));
  }
}

site::SiteAnswers ask_for_site(const InitOptions& init, const driver::JobOptions& job,
                               const site::SlurmPartitions& partitions) {
  site::SiteAnswers answers = site::suggest_answers(partitions);
  if (!init.base.empty()) {
    answers.base = init.base.find('/') != std::string::npos || init.base.ends_with(".json")
                       ? fs::absolute(init.base).string()
                       : init.base;
  }
  const config::SiteConfig base = config::load_site_config(answers.base);
  const bool has_queue = base.common.launcher == "srun" || !base.scheduler.empty();
  std::vector<std::string> names;
  for (const config::Partition& partition :
       base.partitions.empty() ? partitions.all : base.partitions) {
    names.push_back(partition.name);
  }
  if (!has_queue || !base.partitions.empty()) answers.partition = base.partition;

  const bool is_live = !init.yes && isatty(STDIN_FILENO) == 1;
  settle(is_live, answers.name, init.name, "A name for this machine");
  settle(is_live, answers.modules, init.modules, "Modules to load for MPI");
  settle(is_live && has_queue, answers.partition, job.partition, "Partition", names);
  settle(is_live && has_queue, answers.account, job.account, "Account to charge");
  settle(is_live && has_queue, answers.qos, job.qos, "QoS");
  if (!init.launcher.empty()) answers.launcher = init.launcher;
  return answers;
}

void require_absent(std::initializer_list<fs::path> files) {
  for (const fs::path& file : files) {
    if (!fs::exists(fs::symlink_status(file))) continue;
    throw InputError(fmt::format(
        "{} exists, and is never overwritten; move it, or choose another --out", file.string()));
  }
}

// Neither appears before both are stored, since one alone would block another attempt.
void write_both(const fs::path& site, std::string_view site_text, const fs::path& experiment,
                std::string_view experiment_text) {
  support::DraftFile site_draft(site);
  support::DraftFile experiment_draft(experiment);
  site_draft.write(site_text);
  experiment_draft.write(experiment_text);
  site_draft.close();
  experiment_draft.close();
  // The questions may have been open for a long time.
  require_absent({site, experiment});
  site_draft.commit();
  experiment_draft.commit();
}

}  // namespace

int init_command(const InitOptions& init, const driver::RunOptions& options) {
  const fs::path site = fs::path(options.out) / "site.json";
  const fs::path experiment = fs::path(options.out) / "experiment.json";
  require_absent({site, experiment});
  const site::SlurmPartitions partitions = site::query_partitions();
  const std::string site_text =
      site::write_site_file(ask_for_site(init, options.job, partitions), partitions);
  // Read back as any site is, before anything is written.
  const support::MemoryFile draft;
  support::File(draft.path(), O_WRONLY).write(site_text);
  const config::SiteConfig config = config::load_site_config(draft.path().string());
  std::vector<std::string> libraries;
  for (const config::LibraryConfig& library : site::available_libraries(config)) {
    // The first experiment is to measure this machine.
    if (library.name != name_of(LibraryFamily::simgrid)) libraries.push_back(library.name);
  }
  // Beside an MPI library, Gloo's TCP would only add node-hours.
  if (libraries.size() > 1) std::erase(libraries, name_of(LibraryFamily::gloo));

  if (!options.out.empty()) fs::create_directories(options.out);
  write_both(site, site_text, experiment, site::write_first_experiment(config, libraries));
  const std::string slurm =
      ", and SLURM with " + support::plural(std::ssize(partitions.all), "partition");
  print(fmt::format("Found {}{}.\nWrote {} and {}. Next:\n", fmt::join(libraries, ", "),
                    partitions.all.empty() ? "" : slurm, site.string(), experiment.string()));
  print(fmt::format("  collscope doctor --site {0}\n  collscope {1} {2} --site {0}\n",
                    support::shell_quote(site.string()),
                    config.partition.empty() ? "run" : "submit",
                    support::shell_quote(experiment.string())));
  return support::exit_done;
}

}  // namespace collscope::cli
