#include "cli/traffic_counter.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "cli/output.hpp"
#include "support/text.hpp"
#include "topology/rank_order.hpp"

namespace collscope {
namespace {

std::vector<std::string> with_own_columns(const TrafficOptions& options,
                                          std::vector<std::string> columns) {
  if (options.steps) columns.insert(columns.end(), {"step", "phase"});
  if (!options.host_file.empty()) columns.emplace_back("order");
  return columns;
}

std::vector<Cell> led_by(const Counted& subject, std::initializer_list<Cell> more) {
  std::vector<Cell> cells = subject.leading;
  cells.insert(cells.end(), more);
  return cells;
}

Traffic count_traffic(const Counted& subject, const Network& network) {
  Traffic traffic(network);
  subject.messages.for_each(subject.call, network, [&](const Flow& flow) { traffic.add(flow); });
  return traffic;
}

}  // namespace

TrafficCounter::TrafficCounter(const TrafficOptions& options, std::vector<std::string> leading)
    : options_(options), table_(with_own_columns(options, std::move(leading))) {}

void TrafficCounter::add_rivals(const std::vector<Counted>& rivals) {
  if (!options_.host_file.empty()) return reorder(rivals);
  std::optional<Traffic> first;
  for (const Counted& subject : rivals) {
    if (options_.steps) {
      add_steps(subject);
      continue;
    }
    const Traffic traffic = count_traffic(subject, subject.network);
    table_.add(subject.leading, subject.network, traffic, first ? &*first : nullptr);
    if (!first) first.emplace(traffic);
  }
}

void TrafficCounter::finish(Format format) const {
  if (!options_.host_file.empty()) {
    // Nothing in a list of hosts shows who wrote it, so only the very same list is replaced.
    const auto is_same = [&](const fs::path& it) {
      return read_file(it, 0, hosts_.size() + 1) == hosts_;
    };
    Output{"--reorder", options_.host_file, is_same}.write(
        [&](std::ostream& out) { out << hosts_; });
  }
  print(table_.render(format));
  if (options_.host_file.empty()) return;
  spdlog::info(
      "launch with one of:\n  SLURM_HOSTFILE={0} srun --distribution=arbitrary -n {1} ...\n"
      "  mpirun --hostfile {0} --map-by seq -n {1} ...   (Open MPI)\n  mpiexec -f {0} -n {1} ... "
      "  (MPICH; inside a SLURM job it ignores the order, so use srun)",
      shell_quote(options_.host_file), std::ranges::count(hosts_, '\n'));
}

// A fingerprint has no order, and so one row with no step.
void TrafficCounter::add_steps(const Counted& subject) {
  const Network& network = subject.network;
  if (!subject.messages.schedule) {
    return table_.add(led_by(subject, {Cell{}, Cell{}}), network, count_traffic(subject, network),
                      nullptr);
  }
  std::map<int, std::pair<Traffic, std::string>> steps;
  for_each_message_by_step(*subject.messages.schedule, subject.call, network.placement,
                           [&](const Flow& flow, int step, const char* phase) {
                             steps.try_emplace(step, network, phase != nullptr ? phase : "")
                                 .first->second.first.add(flow);
                           });
  for (const auto& [step, counted] : steps) {
    table_.add(led_by(subject, {std::int64_t{step}, counted.second}), network, counted.first,
               nullptr);
  }
}

void TrafficCounter::reorder(const std::vector<Counted>& rivals) {
  if (rivals.empty()) return;
  if (rivals.size() > 1 || !hosts_.empty()) {
    throw InputError(
        "an order serves one case; choose it with --collectives, --algorithms and --sizes");
  }
  const Counted& subject = rivals.front();
  if (subject.network.hosts.empty()) {
    throw InputError("a host file needs the hosts' names; add --hosts");
  }
  RankOrder order(subject.network);
  subject.messages.for_each(subject.call, subject.network, [&](const Flow& f) { order.add(f); });
  const Network better = order.suggest();
  const Traffic before = count_traffic(subject, subject.network);
  table_.add(led_by(subject, {"given"}), subject.network, before, nullptr);
  table_.add(led_by(subject, {"suggested"}), better, count_traffic(subject, better), &before);
  hosts_ = host_file_of(better);
  if (better.hosts == subject.network.hosts) {
    spdlog::info("no better order than the given one was found");
  }
}

}  // namespace collscope
