#include "analysis/traffic/counter.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "support/text.hpp"
#include "topology/rank_order.hpp"

namespace collscope::analysis {
namespace {

std::vector<results::Cell> led_by(const Counted& subject,
                                  std::initializer_list<results::Cell> more) {
  std::vector<results::Cell> cells = subject.leading;
  cells.insert(cells.end(), more);
  return cells;
}

}  // namespace

TrafficCounter::TrafficCounter(const TrafficOptions& options, std::vector<std::string> leading)
    : reorders_(!options.host_file.empty()),
      by_step_(options.steps && !reorders_),
      report_{{std::move(leading)}} {
  std::vector<std::string>& columns = report_.table.columns;
  if (by_step_) columns.insert(columns.end(), {"step", "phase"});
  if (reorders_) columns.emplace_back("order");
  std::ranges::copy(
      support::split("total_bytes,total_messages,node_bytes,node_messages,switch_bytes,"
                     "switch_messages,global_bytes,global_messages,hop_bytes,reduction_percent,"
                     "busiest_link,busiest_link_bytes,busiest_uplink,busiest_uplink_bytes",
                     ','),
      std::back_inserter(columns));
}

void TrafficCounter::add_alternatives(const std::vector<Counted>& cases) {
  if (reorders_) return reorder(cases);
  std::optional<topology::Traffic> first;
  for (const Counted& subject : cases) {
    if (by_step_) {
      add_steps(subject);
      continue;
    }
    const topology::Traffic traffic = subject.messages.traffic_on(subject.network);
    add_row(subject.leading, subject.network, traffic, first ? &*first : nullptr);
    if (!first) first.emplace(traffic);
  }
}

TrafficReport TrafficCounter::finish() {
  for (std::vector<results::Cell>& row : report_.table.rows)
    row.resize(report_.table.columns.size());
  return std::move(report_);
}

// A fingerprint has no order, and so one row with no step.
void TrafficCounter::add_steps(const Counted& subject) {
  const topology::Network& network = subject.network;
  if (!subject.messages.schedule) {
    return add_row(led_by(subject, {results::Cell{}, results::Cell{}}), network,
                   subject.messages.traffic_on(network));
  }
  std::map<int, std::pair<topology::Traffic, std::string>> steps;
  topology::for_each_message_by_step(
      *subject.messages.schedule, subject.messages.call, network.placement,
      [&](const Flow& flow, int step, const char* phase) {
        steps.try_emplace(step, network, phase != nullptr ? phase : "")
            .first->second.first.add(flow);
      });
  for (const auto& [step, counted] : steps) {
    add_row(led_by(subject, {std::int64_t{step}, counted.second}), network, counted.first);
  }
}

void TrafficCounter::reorder(const std::vector<Counted>& cases) {
  if (cases.empty()) return;
  if (cases.size() > 1 || !report_.host_file.empty()) {
    throw InputError(
        "an order serves one case; choose it with --collectives, --algorithms and --sizes");
  }
  const Counted& subject = cases.front();
  if (subject.network.hosts.empty()) {
    throw InputError("a host file needs the hosts' names; add --hosts");
  }
  topology::RankOrder order(subject.network);
  subject.messages.for_each(subject.network, [&](const Flow& f) { order.add(f); });
  const topology::Network better = order.suggest();
  const topology::Traffic before = subject.messages.traffic_on(subject.network);
  add_row(led_by(subject, {"given"}), subject.network, before);
  add_row(led_by(subject, {"suggested"}), better, subject.messages.traffic_on(better), &before);
  report_.host_file = topology::host_file_of(better);
  if (better.hosts == subject.network.hosts)
    spdlog::info("no better order than the given one was found");
}

void TrafficCounter::add_row(std::vector<results::Cell> leading, const topology::Network& network,
                             const topology::Traffic& traffic, const topology::Traffic* baseline) {
  const bool is_torus = !network.torus_sides.empty();
  const auto burden = [&](const topology::Traffic& of) {
    return static_cast<double>(is_torus ? of.hop_bytes : of.across.back().bytes);
  };
  std::vector<results::Cell>& row = report_.table.rows.emplace_back(std::move(leading));
  for (const topology::Volume& volume :
       {traffic.total, traffic.between_nodes, traffic.across.front(), traffic.across.back()}) {
    row.insert(row.end(), {volume.bytes, volume.messages});
  }
  const bool compares = baseline != nullptr && (burden(*baseline) > 0 || burden(traffic) == 0);
  const double before = baseline != nullptr ? burden(*baseline) : 0;
  const double saved_percent = 100 * (before - burden(traffic)) / std::max(before, 1.0);
  row.insert(row.end(), {results::cell_if(is_torus, traffic.hop_bytes),
                         results::cell_if(compares, saved_percent)});
  for (const topology::LinkLoad& load : {traffic.busiest_link(), traffic.busiest_uplink()})
    row.insert(row.end(), {results::cell_if(!load.name.empty(), load.name), load.bytes});
  // The levels between the switches and the groups get their columns as they turn up.
  std::vector<std::string>& columns = report_.table.columns;
  for (std::size_t level = 1; level + 1 < traffic.across.size(); ++level) {
    row.insert(row.end(), {traffic.across[level].bytes, traffic.across[level].messages});
    if (row.size() <= columns.size()) continue;
    columns.push_back(fmt::format("level{}_bytes", level + 1));
    columns.push_back(fmt::format("level{}_messages", level + 1));
  }
}

}  // namespace collscope::analysis
