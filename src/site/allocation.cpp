#include "site/allocation.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/environment.hpp"
#include "host/process.hpp"
#include "site/slurm.hpp"
#include "support/host_list.hpp"
#include "support/json_file.hpp"
#include "support/text.hpp"

namespace collscope::site {
namespace {

constexpr const char* agents_job_variable = "COLLSCOPE_AGENTS_JOB";

std::optional<Allocation> allocation_under(const config::SchedulerConfig& scheduler) {
  if (scheduler.name == "slurm") return current_slurm_job();
  const std::string id = host::environment_variable(scheduler.job_variable.c_str()).value_or("");
  if (id.empty()) return std::nullopt;
  const std::string file =
      host::environment_variable(scheduler.host_file_variable.c_str()).value_or("");
  std::vector<std::string> slots = support::split(support::read_file(file).value_or(""), '\n');
  std::erase(slots, "");
  if (scheduler.lists_launch_node && !slots.empty()) slots.erase(slots.begin());
  if (!slots.empty()) return allocation_of_slots(id, std::move(slots));

  std::vector<std::string> command = scheduler.list_hosts;
  const std::optional<fs::path> program =
      command.empty() ? std::nullopt : host::find_program(command[0]);
  if (!program) return std::nullopt;
  command[0] = program->string();
  const host::Captured answer = host::run_and_capture({{}, command});
  slots = support::expand_host_list(support::trim(answer.output));
  if (answer.status != 0 || slots.empty()) return std::nullopt;
  Allocation job = allocation_of_slots(id, std::move(slots));
  job.tasks_per_node = 0;  // such a list names each host once
  return job;
}

}  // namespace

Allocation allocation_of_slots(std::string id, std::vector<std::string> slots) {
  std::map<std::string, int> counts;
  std::vector<std::string> hosts;
  for (std::string& host : slots) {
    if (++counts[host] == 1) hosts.push_back(std::move(host));
  }
  Allocation job{std::move(id), fmt::format("{}", fmt::join(hosts, ",")), {}, counts.at(hosts[0])};
  job.cpus.resize(hosts.size());
  // On unequal nodes, the slots are all that the job has, and the launcher places the ranks.
  if (std::ranges::all_of(counts, [&](const auto& it) { return it.second == job.tasks_per_node; }))
    return job;
  job.tasks_per_node = 0;
  std::ranges::transform(hosts, job.cpus.begin(),
                         [&](const std::string& it) { return counts.at(it); });
  return job;
}

void announce_agents_job(const Allocation& job) {
  const support::Json facts{job.id, job.node_list, job.cpus, job.tasks_per_node};
  setenv(agents_job_variable, support::to_text(facts).c_str(), 1);
}

std::optional<Allocation> current_agents_job() {
  const std::optional<std::string> text = host::environment_variable(agents_job_variable);
  if (!text) return std::nullopt;
  const support::Json facts = support::Json::parse(*text);
  return Allocation{facts.at(0), facts.at(1), facts.at(2), facts.at(3)};
}

std::optional<Allocation> current_allocation(const config::SiteConfig& config) {
  std::optional<Allocation> job = current_agents_job();
  if (!job) job = allocation_under(config.chosen_scheduler());
  if (!job) job = current_slurm_job();
  for (const config::SchedulerConfig& scheduler : config.schedulers) {
    if (!job) job = allocation_under(scheduler);
  }
  return job;
}

}  // namespace collscope::site
