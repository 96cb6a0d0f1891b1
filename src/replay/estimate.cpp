#include "replay/estimate.hpp"

#include <algorithm>
#include <cmath>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::replay {
namespace {

// Below the sizes, the least one's latency; above them, the largest one's bandwidth.
double time_at(const std::map<Count, double>& times_ns, Count bytes) {
  const auto above = times_ns.lower_bound(bytes);
  if (above == times_ns.begin() || (above != times_ns.end() && above->first == bytes))
    return above->second;
  const auto [below_bytes, below_ns] = *std::prev(above);
  const auto over_below = [base = std::max<Count>(below_bytes, 1)](Count it) {
    return static_cast<double>(it) / static_cast<double>(base);
  };
  if (above == times_ns.end()) return below_ns * over_below(bytes);
  return below_ns * std::pow(above->second / below_ns,
                             std::log(over_below(bytes)) / std::log(over_below(above->first)));
}

// How unlike the call a row is, with the weightiest first.
auto distance_of(const results::Row& row, const Call& call, int nodes) {
  const Call& own = row.which.call;
  const Settings& settings = row.which.settings;
  return std::tuple(nodes > 0 && row.nodes > 0 && row.nodes != nodes,
                    std::ssize(settings) - std::ranges::count(settings, library_default,
                                                              &Settings::value_type::second),
                    reduces(call.collective) && own.datatype != call.datatype,
                    own.in_place != call.in_place, own.op != call.op, own.root != call.root,
                    own.background, own.split, row.nodes, settings, own.datatype);
}

}  // namespace

Estimator::Estimator(const results::RunDirectory& run, const std::string& library,
                     bool may_extrapolate)
    : summary_(results::summarise(run)), may_extrapolate_(may_extrapolate) {
  const std::string name =
      library.empty() && !summary_.rows.empty() ? summary_.rows.front().which.library : library;
  std::erase_if(summary_.rows, [&](const results::Row& it) {
    return !it.estimate || it.which.library != name || it.which.call.stride > 1 ||
           it.which.call.mode != Mode::blocking || it.which.call.pattern != CountPattern{};
  });
  if (summary_.rows.empty()) {
    throw InputError(fmt::format("{} has no times{}; see `collscope show`", run.path().string(),
                                 library.empty() ? "" : " for " + library));
  }
}

Memory Estimator::usual_memory() const {
  const auto is_on_host = [](const results::Row& it) {
    return it.which.call.memory == Memory::host;
  };
  return std::ranges::any_of(summary_.rows, is_on_host) ? Memory::host : Memory::device;
}

std::variant<double, std::string> Estimator::time_of(const Call& call, int nodes,
                                                     const std::string& algorithm,
                                                     const Settings* settings, int kind) {
  std::vector<const results::Row*> rows;
  for (const results::Row& row : summary_.rows) {
    const Call& own = row.which.call;
    if (own.collective == call.collective && own.ranks == call.ranks && own.memory == call.memory &&
        row.which.algorithm == algorithm &&
        (settings == nullptr || row.which.settings == *settings)) {
      rows.push_back(&row);
    }
  }
  const std::string subject = fmt::format("{} on {} by {}", name_of(call.collective),
                                          support::plural(call.ranks, "rank"), algorithm);
  if (rows.empty()) return subject + (settings != nullptr ? " with " + to_string(*settings) : "");
  const auto distance = [&](const results::Row* it) { return distance_of(*it, call, nodes); };
  const results::Row* nearest = *std::ranges::min_element(rows, {}, distance);
  std::map<Count, double> times_ns;
  for (const results::Row* row : rows) {
    if (distance(row) == distance(nearest))
      times_ns[row->which.call.bytes()] = std::max(row->estimate.value().median_ns, 1.0);
  }
  if (std::get<2>(distance(nearest))) {
    notes.insert(fmt::format("Reductions of {} take the times of {}", name_of(call.datatype),
                             name_of(nearest->which.call.datatype)));
  }
  // Below a cache line, size makes no difference.
  const bool is_beyond = std::max<Count>(call.bytes(), 64) < times_ns.begin()->first ||
                         call.bytes() > times_ns.rbegin()->first;
  const bool is_elsewhere = std::get<0>(distance(nearest));
  if (is_beyond || is_elsewhere) {
    std::string lack = is_elsewhere ? fmt::format("{} on {} (measured on {})", subject,
                                                  support::plural(nodes, "node"), nearest->nodes)
                                    : fmt::format("{} at {} (measured from {} to {})", subject,
                                                  support::format_size(call.bytes()),
                                                  support::format_size(times_ns.begin()->first),
                                                  support::format_size(times_ns.rbegin()->first));
    if (!may_extrapolate_) return lack;
    extrapolated.insert(kind);
  }
  return time_at(times_ns, call.bytes());
}

ReplayOutcome Estimator::estimate(const workload::Script& script,
                                  const rules::DecisionTable* table) {
  ReplayOutcome outcome{0, std::vector<workload::KindCost>(script.kinds.size())};
  const Settings* settings = table != nullptr && table->settings_gain ? &table->settings : nullptr;
  std::vector<double> times_ns;
  std::set<std::string> lacking;
  // Thousands of groups make the same calls.
  std::map<std::tuple<Call, int, std::string>, std::pair<int, std::variant<double, std::string>>>
      known;
  for (const workload::CallKind& kind : script.kinds) {
    const int id = static_cast<int>(times_ns.size());
    const int nodes = script.groups[kind.group].nodes;
    const rules::Rule* rule = rule_for(table, kind, nodes);
    const std::string& algorithm =
        outcome.algorithms.emplace_back(rule != nullptr ? rule->algorithm : baseline_of(kind.call));
    const auto [entry, is_new] = known.try_emplace({kind.call, nodes, algorithm});
    if (is_new) entry->second = {id, time_of(kind.call, nodes, algorithm, settings, id)};
    const auto& [first, time] = entry->second;
    if (extrapolated.contains(first)) extrapolated.insert(id);
    if (const auto* lack = std::get_if<std::string>(&time)) lacking.insert(*lack);
    times_ns.push_back(lacking.empty() ? std::get<double>(time) : 0);
  }
  if (!lacking.empty()) {
    std::vector<std::string> lines(lacking.begin(), lacking.end());
    constexpr std::size_t most_listed = 8;
    if (lines.size() > most_listed) {
      lines[most_listed] = fmt::format("and {} more", lines.size() - most_listed);
      lines.resize(most_listed + 1);
    }
    throw InputError(
        fmt::format("the run has no times for:\n  {}\nMeasure them with `collscope run` or, if a "
                    "rule can reach them, `collscope tune --workload`{}",
                    fmt::join(lines, "\n  "),
                    may_extrapolate_ ? "; ranks and algorithms are never extrapolated"
                                     : ", or add --extrapolate for other sizes and node counts"));
  }
  for (const workload::RankCosts& rank : workload::predict_costs(script, times_ns))
    outcome.add(rank);
  return outcome;
}

}  // namespace collscope::replay
