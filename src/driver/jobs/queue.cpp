#include "driver/jobs/queue.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include <spdlog/spdlog.h>

#include "support/json_file.hpp"
#include "support/output_file.hpp"
#include "support/text.hpp"

namespace collscope::driver {
namespace {

host::Captured run_sbatch(std::vector<std::string> arguments, const fs::path& directory) {
  const std::optional<fs::path> sbatch = host::find_program("sbatch");
  if (!sbatch) {
    throw MachineError(
        "cannot find sbatch; submit from a login node, or see the scripts with --dry-run");
  }
  arguments.insert(arguments.begin(), fs::absolute(*sbatch).string());
  return host::run_and_capture({{}, std::move(arguments), directory});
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

// The last `--dependency` counts, so of a chain's jobs only the first keeps its own.
std::string submit_script(const fs::path& script, std::vector<std::string> arguments,
                          const std::string& after, const results::RunDirectory& run) {
  if (!after.empty()) arguments.push_back("--dependency=afterany:" + after);
  arguments.insert(arguments.end(), {"--parsable", script.string()});
  const host::Captured answer = run_sbatch(arguments, run.path());
  std::string id =
      support::split(support::split(support::trim(answer.output), '\n').back(), ';').front();
  if (answer.status == 0 && !id.empty()) return id;
  throw MachineError(
      fmt::format("sbatch refused {}: {}\nJobs before it are queued; `collscope resume --submit` "
                  "queues the rest",
                  (run.path() / script).string(), support::trim(answer.errors)));
}

void ask_for_states(std::vector<SubmittedJob>& jobs) {
  constexpr std::array active_states{"pending",    "running",   "configuring",
                                     "completing", "suspended", "requeued"};
  // Asked for by id, squeue fails as a whole on a job that it has forgotten.
  const auto lines =
      site::ask_slurm({"squeue", "--noheader", "--states=all", fmt::format("--user={}", getuid()),
                       "--format=%i|%T|%r|%L|%j"});
  for (SubmittedJob& job : jobs) {
    job.state = lines ? "ended" : "unknown: squeue does not answer";
    for (const std::string& line : lines.value_or(std::vector<std::string>{})) {
      const std::vector<std::string> f = support::split(line, '|');
      if (f.size() < 5 || f[0] != job.id) continue;
      job.state = support::to_lower(f[1]);
      job.is_active = std::ranges::count(active_states, job.state) > 0;
      if (job.state == "pending") job.state += fmt::format(" ({})", f[2]);
      if (job.state == "running") job.state += fmt::format(" ({} left)", f[3]);
    }
  }
}

}  // namespace

void test_scripts(const std::vector<BatchScript>& scripts) {
  for (const BatchScript& script : scripts) {
    const support::MemoryFile file;
    support::File(file.path(), O_WRONLY).write(script.text);
    std::vector<std::string> arguments{"--test-only"};
    arguments.insert(arguments.end(), script.arguments.begin(), script.arguments.end());
    arguments.push_back(file.path().string());
    const host::Captured answer = run_sbatch(arguments, {});
    if (answer.status == 0) continue;
    if (is_unreachable(answer)) {
      throw MachineError(fmt::format("SLURM does not answer; submit from a login node:\n{}",
                                     support::trim(answer.errors)));
    }
    throw InputError(fmt::format(
        "SLURM would refuse the job of {}, so none is submitted; check the account, partition, QoS "
        "and their limits (--dry-run shows the script):\n{}",
        support::plural(script.nodes, "node"), support::trim(answer.errors)));
  }
}

std::vector<SubmittedJob> submit_scripts(const std::vector<BatchScript>& scripts,
                                         const JobOptions& options,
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
    const fs::path file = fs::path("jobs") / (script.name() + ".sbatch");
    support::refresh_file(run.path() / file, batch_script_start, script.text);
    const std::string id = submit_script(file, script.arguments,
                                         options.chain && !jobs.empty() ? jobs.back().id : "", run);
    const SubmittedJob& job = jobs.emplace_back(
        SubmittedJob{id, script.nodes, fmt::format("jobs/{}-{}.log", script.name(), id)});
    list.write(support::to_text({{"job", job.id}, {"nodes", job.nodes}, {"log", job.log}}));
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

std::vector<SubmittedJob> jobs_of(const results::RunDirectory& run) {
  std::vector<SubmittedJob> jobs;
  for (const std::string& line :
       support::split(support::read_file(job_list(run)).value_or(""), '\n')) {
    try {
      const support::Json json = support::Json::parse(line);
      jobs.push_back({json.at("job"), json.at("nodes"), json.at("log")});
    } catch (const support::Json::exception&) {
      continue;  // the end, or a torn line
    }
  }
  if (!jobs.empty()) ask_for_states(jobs);
  return jobs;
}

bool any_active(const std::vector<SubmittedJob>& jobs) {
  return std::ranges::any_of(jobs, &SubmittedJob::is_active);
}

// Asks less and less often, since every question loads the controller.
std::vector<SubmittedJob> wait_for_jobs(const results::RunDirectory& run) {
  using namespace std::chrono_literals;
  std::map<std::string, std::string> reported;
  for (auto pause = 500ms;; pause = std::min<std::chrono::milliseconds>(pause * 5 / 4, 30s)) {
    std::vector<SubmittedJob> jobs = jobs_of(run);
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
