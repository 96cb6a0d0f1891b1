#include "launcher/local_ranks.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "host/cpus.hpp"
#include "host/gpu_cpus.hpp"
#include "host/kernel_file.hpp"
#include "rendezvous/job_variables.hpp"
#include "support/text.hpp"

namespace collscope::launcher {
namespace {

// The hardware threads that share a core, a socket or a NUMA node with this one.
std::vector<int> threads_beside(int thread, const std::string& binding) {
  const fs::path cpu = fmt::format("/sys/devices/system/cpu/cpu{}", thread);
  fs::path list =
      cpu / "topology" / (binding == "core" ? "thread_siblings_list" : "core_siblings_list");
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(cpu, ignored)) {
    if (binding == "numa" && entry.path().filename().string().starts_with("node"))
      list = entry.path() / "cpulist";
  }
  const std::vector<int> threads =
      host::parse_cpu_list(std::string(support::trim(host::read_kernel_file(list))));
  return threads.empty() ? std::vector{thread} : threads;
}

// Ranks take these in turn.
std::vector<std::vector<int>> domains_of(const std::vector<int>& allowed,
                                         const std::string& binding) {
  if (binding != "core" && binding != "socket" && binding != "numa") return {allowed};
  std::vector<std::vector<int>> domains;
  for (const int thread : allowed) {
    std::vector<int> domain;
    std::ranges::set_intersection(threads_beside(thread, binding), allowed,
                                  std::back_inserter(domain));
    if (std::ranges::count(domains, domain) == 0) domains.push_back(std::move(domain));
  }
  return domains;
}

}  // namespace

int more_telling(int status, int other) {
  return status == 0 || (status <= 128 && other > 128) ? other : status;
}

LocalRanks::LocalRanks(const NodeOrder& order, int output, int errors)
    : first_rank_(order.first_rank), errors_(errors), has_ended_(order.local_ranks) {
  const std::vector<int> allowed = host::detect_cpus().threads;
  const std::vector<std::vector<int>> domains = domains_of(allowed, order.binding);
  for (int local = 0; local < order.local_ranks; ++local) {
    host::Command command{order.environment, order.command};
    command.environment.insert(
        command.environment.end(),
        {fmt::format("RANK={}", order.first_rank + local),
         fmt::format("WORLD_SIZE={}", order.ranks),
         fmt::format("LOCAL_WORLD_SIZE={}", order.local_ranks),
         "MASTER_ADDR=" + order.master_address, fmt::format("MASTER_PORT={}", order.master_port),
         fmt::format("{}={}", rendezvous::key_variable, order.launch),
         "TORCHELASTIC_USE_AGENT_STORE"});
    host::bind_thread(domains[local % domains.size()]);  // The child inherits it.
    processes_.emplace_back(command, output, errors);
  }
  host::bind_thread(allowed);
}

std::optional<int> LocalRanks::poll() {
  for (int local = 0; local < std::ssize(processes_); ++local) {
    const std::optional<int> status = has_ended_[local] ? std::nullopt : processes_[local].poll();
    if (!status) continue;
    has_ended_[local] = true;
    if (*status == 0 || is_ending_) continue;
    status_ = more_telling(status_, *status);
    end_of_grace_ = std::min(end_of_grace_, rendezvous::after(std::chrono::seconds(1)));
    if (*status <= 128) continue;
    const std::string line = fmt::format("rank {} ended by a signal: {}\n", first_rank_ + local,
                                         strsignal(*status - 128));
    std::ignore = write(errors_, line.data(), line.size());
  }
  if (rendezvous::after({}) > end_of_grace_) ask_to_end();
  return std::ranges::count(has_ended_, false) == 0 ? std::optional(status_) : std::nullopt;
}

void LocalRanks::ask_to_end() {
  if (std::exchange(is_ending_, true)) return;
  for (host::Process& process : processes_) process.ask_to_end();
}

}  // namespace collscope::launcher
