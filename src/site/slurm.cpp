#include "site/slurm.hpp"

#include <algorithm>
#include <charconv>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "host/environment.hpp"
#include "host/process.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::site {
namespace {

constexpr std::int64_t minute_ns = 60'000'000'000;
// Where SLURM is installed but not running, its commands retry for minutes.
constexpr std::chrono::seconds slurm_timeout{20};

// sinfo marks a lower bound with a trailing `+`. 0 if there is no number.
int leading_number(std::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// `gpu:4`, `gpu:a100:4(S:0-1),tmpfs:10G`.
int gpus_in(const std::string& resources) {
  for (const std::string& resource : support::split(resources, ',')) {
    const std::vector<std::string> parts =
        support::split(resource.substr(0, resource.find('(')), ':');
    if (parts[0] == "gpu") return leading_number(parts.back());
  }
  return 0;
}

}  // namespace

std::optional<Allocation> current_slurm_job() {
  const auto variable = [](const char* name) {
    return host::environment_variable(name).value_or("");
  };
  const std::string cpus = variable("SLURM_JOB_CPUS_PER_NODE");
  if (variable("SLURM_JOB_ID").empty() || cpus.empty()) return std::nullopt;
  return Allocation{variable("SLURM_JOB_ID"), variable("SLURM_JOB_NODELIST"),
                    parse_cpu_counts(cpus), leading_number(variable("SLURM_NTASKS_PER_NODE")),
                    leading_number(variable("SLURM_CPUS_PER_TASK"))};
}

std::vector<int> parse_cpu_counts(const std::string& text) {
  std::vector<int> counts;
  for (const std::string& run : support::split(text, ',')) {
    const auto times = run.find("(x");
    const int nodes = times == std::string::npos ? 1 : leading_number(run.substr(times + 2));
    if (leading_number(run) < 1 || nodes < 1 || nodes > support::max_ranks) {
      throw InputError(fmt::format(
          "SLURM_JOB_CPUS_PER_NODE is \"{}\", which SLURM never writes; unset it", text));
    }
    counts.insert(counts.end(), nodes, leading_number(run));
  }
  return counts;
}

std::int64_t parse_slurm_time_ns(const std::string& text) {
  const std::string lower = support::to_lower(text);
  if (lower == "infinite" || lower == "unlimited" || text == "n/a") return 0;
  const std::vector<std::string> halves = support::split(text, '-');
  const std::vector<std::string> clock = support::split(halves.back(), ':');
  if (halves.size() > 2 || clock.size() > 3) {
    throw InputError(fmt::format("\"{}\" is not a time; write 30 min, or 0:30:00", text));
  }
  const auto part = [](const std::string& digits) {
    return support::require_within(support::parse_integer(digits), 0, 100'000);
  };
  // The first field is hours after days or before two others, and minutes otherwise.
  std::int64_t unit_s = halves.size() == 2 || clock.size() == 3 ? 3600 : 60;
  std::int64_t seconds = halves.size() == 2 ? part(halves[0]) * 86400 : 0;
  for (const std::string& field : clock) {
    seconds += part(field) * unit_s;
    unit_s /= 60;
  }
  return seconds * 1'000'000'000;
}

std::string format_slurm_time(std::int64_t time_ns) {
  const std::int64_t minutes = (time_ns + minute_ns - 1) / minute_ns;
  return fmt::format("{:02}:{:02}:00", minutes / 60, minutes % 60);
}

std::optional<std::vector<std::string>> ask_slurm(std::vector<std::string> arguments) {
  const std::optional<fs::path> program = host::find_program(arguments[0]);
  if (!program) return std::nullopt;
  arguments[0] = program->string();
  const host::Captured answer = host::run_and_capture({{}, std::move(arguments)}, slurm_timeout);
  if (answer.status != 0) return std::nullopt;
  std::vector<std::string> lines = support::split(answer.output, '\n');
  std::erase(lines, "");
  return lines;
}

SlurmPartitions query_partitions() {
  SlurmPartitions found;
  for (const std::string& line : ask_slurm({"sinfo", "--noheader", "--format=%P|%c|%Z|%G|%l|%s|%D"})
                                     .value_or(std::vector<std::string>{})) {
    std::vector<std::string> f = support::split(line, '|');
    if (f.size() != 7) continue;
    if (f[0].ends_with('*')) found.default_name = f[0].erase(f[0].size() - 1);
    auto known = std::ranges::find(found.all, f[0], &config::Partition::name);
    const config::NodeShape shape{leading_number(f[1]) / std::max(leading_number(f[2]), 1),
                                  gpus_in(f[3])};
    if (known == found.all.end()) {
      known = found.all.insert(known,
                               {{f[0], leading_number(f[5]), 0, parse_slurm_time_ns(f[4])}, shape});
    }
    const int most_in_a_job = leading_number(support::split(f[5], '-').back());
    known->max_nodes += leading_number(f[6]);
    if (most_in_a_job > 0) known->max_nodes = std::min(known->max_nodes, most_in_a_job);
    known->shape.cores_per_node = std::min(known->shape.cores_per_node, shape.cores_per_node);
    known->shape.gpus_per_node = std::min(known->shape.gpus_per_node, shape.gpus_per_node);
  }
  return found;
}

int query_threads_per_core(const Allocation& job) {
  const auto lines = ask_slurm({"sinfo", "--noheader", "--nodes=" + job.node_list, "--format=%Z"});
  return lines && !lines->empty() ? std::max(leading_number(lines->front()), 1) : 1;
}

// Versions differ in where they print the list, and in what they put around the names.
std::optional<std::vector<std::string>> query_mpi_plugins(const fs::path& srun) {
  const host::Captured answer =
      host::run_and_capture({{}, {srun.string(), "--mpi=list"}}, slurm_timeout);
  std::vector<std::string> plugins;
  for (const std::string& line : support::split(answer.output + answer.errors, '\n')) {
    if (line.empty() || line.ends_with("...")) continue;
    const std::string names = support::split(line, ':').back();
    std::ranges::move(support::split(names, ','), std::back_inserter(plugins));
  }
  return answer.status == 0 && !plugins.empty() ? std::optional(plugins) : std::nullopt;
}

}  // namespace collscope::site
