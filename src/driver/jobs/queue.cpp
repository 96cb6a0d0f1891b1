#include "driver/jobs/queue.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include <spdlog/spdlog.h>

#include "config/command_template.hpp"
#include "support/json_file.hpp"
#include "support/output_file.hpp"
#include "support/text.hpp"

namespace collscope::driver {
namespace {

using Scheduler = config::SchedulerConfig;

std::vector<std::string> command_of(const std::vector<std::string>& patterns,
                                    const std::string& job,
                                    const std::vector<std::string>& options = {},
                                    const std::string& script = "") {
  return config::fill_words(patterns, {{"options", options},
                                       {"script", config::template_text(script)},
                                       {"job", config::template_text(job)},
                                       {"user", {std::to_string(getuid())}}});
}

fs::path require_program(const std::vector<std::string>& command) {
  const std::string name = command.empty() ? "" : command[0];
  const std::optional<fs::path> program = host::find_program(name);
  if (program) return fs::absolute(*program);
  throw MachineError(fmt::format(
      "cannot find {}; submit from a login node, or see the scripts with --dry-run", name));
}

host::Captured run_client(std::vector<std::string> command, const fs::path& directory = {}) {
  command.at(0) = require_program(command);
  return host::run_and_capture({{}, std::move(command), directory});
}

bool is_unreachable(const host::Captured& answer) {
  return answer.status == 124 ||
         support::glob_matches("*@(Unable to contact|fatal: *onfiguration)*", answer.errors, true);
}

fs::path options_file(const results::RunDirectory& run) {
  return run.jobs() / "options.json";
}

fs::path job_list(const results::RunDirectory& run) {
  return run.jobs() / "submitted.jsonl";
}

// The last dependency counts, so of a chain's jobs only the first keeps its own.
std::string submit_script(const Scheduler& scheduler, const fs::path& script,
                          std::vector<std::string> options, const std::string& after,
                          const results::RunDirectory& run) {
  if (!after.empty())
    std::ranges::move(arguments_to_wait_for(after, scheduler), std::back_inserter(options));
  const std::vector<std::string> command = command_of(scheduler.submit, "", options, script);
  const host::Captured answer = run_client(command, run.path());
  const std::vector<std::string> id = config::search_lines(scheduler.job_id, answer.output);
  if (answer.status == 0 && id.size() > 1) return id[1];
  if (answer.status == 0) {
    throw MachineError(fmt::format(
        R"({} took {}, but printed no id that "job_id" matches; cancel that job, and correct the site: {})",
        command[0], (run.path() / script).string(), support::trim(answer.output)));
  }
  throw MachineError(fmt::format(
      "{} refused {}: {}\nJobs before it are queued; `collscope resume --submit` queues the rest",
      command[0], (run.path() / script).string(), support::trim(answer.errors)));
}

std::string state_in(const host::Captured& answer, const Scheduler& scheduler,
                     const std::string& id) {
  std::string expression = scheduler.state;
  if (const auto at = expression.find("JOB"); at != std::string::npos)
    expression.replace(at, 3, id);
  const std::vector<std::string> groups = config::search_lines(expression, answer.output);
  if (groups.size() < 2) {
    const bool is_forgotten =
        !scheduler.forgotten.empty() &&
        !config::search_lines(scheduler.forgotten, answer.output + answer.errors).empty();
    return answer.status == 0 || is_forgotten ? "ended" : "";
  }
  if (!scheduler.states.contains(groups[1])) return support::to_lower(groups[1]);
  std::string state = scheduler.states.at(groups[1]);
  for (std::size_t group = 1; group < groups.size(); ++group) {
    const auto at = state.find(fmt::format("${}", group));
    if (at != std::string::npos) state.replace(at, 2, groups[group]);
  }
  return state;
}

void ask_for_states(std::vector<SubmittedJob>& jobs, const config::SiteConfig& config) {
  constexpr std::array active_states{"pending",    "running",   "configuring",
                                     "completing", "suspended", "requeued"};
  // Where a scheduler is installed but not running, its commands retry for minutes.
  constexpr std::chrono::seconds patience{20};
  std::map<std::vector<std::string>, host::Captured> answers;
  for (SubmittedJob& job : jobs) {
    const auto scheduler = std::ranges::find(config.schedulers, job.scheduler, &Scheduler::name);
    std::vector<std::string> command;
    if (scheduler != config.schedulers.end()) command = command_of(scheduler->status, job.id);
    if (command.empty()) {
      job.state = "unknown: name the site that describes its scheduler in COLLSCOPE_SITE";
      continue;
    }
    const auto [answer, is_new] = answers.try_emplace(command, host::Captured{127, "", ""});
    const std::string client = command[0];
    if (const auto program = host::find_program(client); program && is_new) {
      command[0] = program->string();
      answer->second = host::run_and_capture({{}, command}, patience);
    }
    job.state = state_in(answer->second, *scheduler, job.id);
    if (job.state.empty()) job.state = fmt::format("unknown: {} does not answer", client);
    job.is_active = std::ranges::count(active_states, support::split(job.state, ' ').front()) > 0;
  }
}

// A run may be someone else's, so the path that it gives for its site must not choose commands.
config::SiteConfig site_to_ask(const results::RunDirectory& run) {
  try {
    const auto site_in = [](const std::string& text) {
      support::require_shallow(text);
      return support::Json::parse(text).at("site");
    };
    const support::Json site = run.is_fabric_test() ? support::read_json_file(run.fabric(), site_in)
                                                    : run.read_manifest().site;
    const std::string recorded = site::parse_site_record(site).source;
    const bool is_name = recorded.find_first_of("/.") == std::string::npos;
    return site::choose_site_config("", is_name ? recorded.c_str() : "local");
  } catch (const InputError&) {
    return config::load_site_config("local");
  }
}

}  // namespace

void test_scripts(const std::vector<BatchScript>& scripts, const Scheduler& scheduler) {
  const std::string title = support::to_upper(scheduler.name);
  for (const BatchScript& script : scripts) {
    require_program(command_of(scheduler.submit, ""));
    if (scheduler.test.empty()) continue;
    const support::MemoryFile file;
    support::File(file.path(), O_WRONLY).write(script.text);
    const host::Captured answer =
        run_client(command_of(scheduler.test, "", script.arguments, file.path()));
    if (answer.status == 0) continue;
    if (is_unreachable(answer)) {
      throw MachineError(fmt::format("{} does not answer; submit from a login node:\n{}", title,
                                     support::trim(answer.errors)));
    }
    throw InputError(fmt::format(
        "{} would refuse the job of {}, so none is submitted; check the account, partition, QoS "
        "and their limits (--dry-run shows the script):\n{}",
        title, support::plural(script.nodes, "node"), support::trim(answer.errors)));
  }
}

std::vector<SubmittedJob> submit_scripts(const std::vector<BatchScript>& scripts,
                                         const Scheduler& scheduler, const JobOptions& options,
                                         const results::RunDirectory& run) {
  std::error_code reported_on_writing;
  fs::create_directory(run.jobs(), reported_on_writing);
  support::File list(job_list(run), O_WRONLY | O_CREAT | O_APPEND);
  support::replace_file(options_file(run), support::to_text({{"account", options.account},
                                                             {"partition", options.partition},
                                                             {"qos", options.qos},
                                                             {"time", options.time},
                                                             {"chain", options.chain},
                                                             {"flags", options.flags}}));
  std::vector<SubmittedJob> jobs;
  for (const BatchScript& script : scripts) {
    const fs::path file =
        fs::path("jobs") /
        (script.name() + "." + (scheduler.extension.empty() ? "sh" : scheduler.extension));
    support::refresh_file(run.path() / file, batch_script_start, script.text);
    const std::string id = submit_script(scheduler, file, script.arguments,
                                         options.chain && !jobs.empty() ? jobs.back().id : "", run);
    const SubmittedJob& job = jobs.emplace_back(SubmittedJob{
        id, script.nodes, fmt::format("jobs/{}-{}.log", script.name(), id), scheduler.name});
    list.write(support::to_text(
        {{"job", job.id}, {"nodes", job.nodes}, {"log", job.log}, {"scheduler", job.scheduler}}));
    list.flush();
  }
  return jobs;
}

JobOptions with_earlier_options(JobOptions given, const results::RunDirectory& run) {
  if (!fs::exists(options_file(run))) return given;
  return support::read_json_file(options_file(run), [&](const std::string& text) {
    const support::Json earlier = support::Json::parse(text);
    // A QoS belongs to its partition.
    if (given.qos.empty() && given.partition.empty()) given.qos = earlier.at("qos");
    if (given.account.empty()) given.account = earlier.at("account");
    if (given.partition.empty()) given.partition = earlier.at("partition");
    if (given.time.empty()) given.time = earlier.at("time");
    if (given.flags.empty()) given.flags = earlier.at("flags");
    given.chain = given.chain || earlier.at("chain");
    return given;
  });
}

std::vector<SubmittedJob> jobs_of(const results::RunDirectory& run,
                                  const config::SiteConfig* config) {
  std::vector<SubmittedJob> jobs;
  for (const std::string& line :
       support::split(support::read_file(job_list(run)).value_or(""), '\n')) {
    try {
      const support::Json json = support::Json::parse(line);
      // The id becomes an argument, and a part of a regular expression.
      if (!support::glob_matches("[[:alnum:]]*([[:alnum:]._@-])", json.at("job").get<std::string>(),
                                 true))
        continue;
      jobs.push_back(
          {json["job"], json.at("nodes"), json.at("log"), json.value("scheduler", "slurm")});
    } catch (const support::Json::exception&) {
      continue;  // the end, or a torn line
    }
  }
  if (!jobs.empty()) ask_for_states(jobs, config != nullptr ? *config : site_to_ask(run));
  return jobs;
}

bool any_active(const std::vector<SubmittedJob>& jobs) {
  return std::ranges::any_of(jobs, &SubmittedJob::is_active);
}

// Asks less and less often, since every question loads the controller.
std::vector<SubmittedJob> wait_for_jobs(const results::RunDirectory& run,
                                        const config::SiteConfig* config) {
  using namespace std::chrono_literals;
  std::map<std::string, std::string> reported;
  for (auto pause = 500ms;; pause = std::min<std::chrono::milliseconds>(pause * 5 / 4, 30s)) {
    std::vector<SubmittedJob> jobs = jobs_of(run, config);
    for (const SubmittedJob& job : jobs) {
      const std::string state = support::split(job.state, ' ').front();
      if (std::exchange(reported[job.id], state) != state) {
        spdlog::info("job {} on {}: {}", job.id, support::plural(job.nodes, "node"), job.state);
      }
    }
    if (!any_active(jobs)) return jobs;
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace collscope::driver
