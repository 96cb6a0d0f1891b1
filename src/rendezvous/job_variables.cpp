#include "rendezvous/job_variables.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "host/environment.hpp"
#include "host/kernel_file.hpp"
#include "support/host_list.hpp"
#include "support/random.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::rendezvous {
namespace {

constexpr std::array torch_variables{"RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"};
constexpr int highest_port = 65535;

std::string text_variable(const char* name) {
  return std::string(support::trim(host::environment_variable(name).value_or("")));
}

void read_torch_variables(JobVariables& job) {
  for (const char* name : torch_variables) {
    if (!text_variable(name).empty()) continue;
    throw InputError(fmt::format(
        "RANK is set and {} is not; a job needs RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT",
        name));
  }
  job.size = number_variable("WORLD_SIZE", 1, support::max_ranks).value_or(1);
  job.rank = number_variable("RANK", 0, job.size - 1).value_or(0);
  job.master_host = text_variable("MASTER_ADDR");
  job.master_port = number_variable("MASTER_PORT", 1, highest_port).value_or(0);
  job.has_agent_store = text_variable("TORCHELASTIC_USE_AGENT_STORE") == "True";
  job.is_on_one_host = number_variable("LOCAL_WORLD_SIZE", 1, job.size) == job.size;
}

// The port lies below those that Linux hands out by itself, and differs between a job's steps.
void read_srun_variables(JobVariables& job) {
  job.size = number_variable("SLURM_STEP_NUM_TASKS", 1, support::max_ranks).value_or(1);
  job.rank = number_variable("SLURM_PROCID", 0, job.size - 1).value_or(0);
  job.master_host = text_variable("MASTER_ADDR");
  if (job.master_host.empty())
    job.master_host = support::expand_host_list(text_variable("SLURM_STEP_NODELIST")).at(0);
  const std::string step = text_variable("SLURM_JOB_ID") + "." + text_variable("SLURM_STEP_ID");
  job.master_port = number_variable("MASTER_PORT", 1, highest_port)
                        .value_or(20000 + support::hash_of(step) % 9000);
  job.is_on_one_host = text_variable("SLURM_STEP_NUM_NODES") == "1";
}

// These tell two jobs apart that were given the same address by mistake. They are no secret.
std::string public_key() {
  const std::string command = host::read_kernel_file("/proc/self/cmdline");
  return fmt::format("{} {} {:x}", text_variable("SLURM_JOB_ID"),
                     text_variable("TORCHELASTIC_RUN_ID"),
                     support::hash_of(command.substr(command.find('\0') + 1)));
}

}  // namespace

bool has_torch_variables() {
  return std::ranges::none_of(torch_variables,
                              [](const char* name) { return text_variable(name).empty(); });
}

JobVariables read_job_variables() {
  JobVariables job;
  if (!text_variable("RANK").empty()) {
    read_torch_variables(job);
  } else if (!text_variable("SLURM_STEP_NUM_TASKS").empty()) {
    read_srun_variables(job);
  }
  job.key = text_variable(key_variable);
  if (job.key.empty() && !job.has_agent_store) job.key = public_key();
  job.join_timeout =
      std::chrono::seconds(number_variable("COLLSCOPE_JOIN_TIMEOUT", 1, 86400).value_or(600));
  return job;
}

std::optional<int> number_variable(const char* name, int least, int most) {
  const std::string text = text_variable(name);
  if (text.empty()) return std::nullopt;
  const std::int64_t value = support::at_place(name, [&] { return support::parse_integer(text); });
  if (value < least || value > most)
    throw InputError(fmt::format("{} is {}; it must be from {} to {}", name, text, least, most));
  return static_cast<int>(value);
}

void forget_torch_variables() {
  for (const char* name : torch_variables) unsetenv(name);
  for (const char* name : {"LOCAL_RANK", "LOCAL_WORLD_SIZE", "TORCHELASTIC_USE_AGENT_STORE"})
    unsetenv(name);
}

std::string random_key() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace collscope::rendezvous
