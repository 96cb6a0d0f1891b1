#include "plan/forecast.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "model/algorithm_id.hpp"
#include "model/hopeless.hpp"
#include "plan/call_cost.hpp"
#include "stats/quantiles.hpp"
#include "stats/stopping.hpp"
#include "support/text.hpp"

namespace collscope::plan {
namespace {

// The names that the experiment gives without a wildcard, as far as parameters do not matter.
std::set<std::string> names_in_full(const config::Experiment& experiment) {
  std::set<std::string> names{default_algorithm, "nccl/default"};
  for (const std::string& pattern : experiment.algorithms) {
    names.insert(support::to_lower(pattern.substr(0, pattern.find(':'))));
  }
  return names;
}

bool is_from_wildcard(const Case& which, const std::set<std::string>& names) {
  const std::string& name = which.algorithm;
  return which.file.empty() && !names.contains(support::to_lower(name.substr(0, name.find(':'))));
}

std::vector<double> launch_medians_ns(const results::CaseHistory& known) {
  std::vector<double> times_ns;
  for (const auto& [round, record] : known.rounds)
    times_ns.push_back(std::max(record.median_ns, 1.0));
  return times_ns;
}

// Plays the first round through with the forecasts as its times.
void find_likely_hopeless(Plan& plan) {
  // A job that had counted on a skip in vain would run out of time.
  constexpr double caution = 3;
  const std::set<std::string> names = names_in_full(plan.experiment);
  std::map<Call, std::vector<int>> by_call;
  for (const Batch& batch : plan.batches) {
    if (batch.observes || batch.simulated) continue;
    for (const int id : batch.cases) by_call[plan.cases[id].call].push_back(id);
  }
  HopelessFilter filter(plan.experiment.method, caution);
  for (const auto& [call, ids] : by_call) {
    std::vector<HopelessFilter::Forecast> candidates;
    for (const int id : ids) {
      const Case& which = plan.cases[id];
      candidates.push_back(
          {which.library + which.algorithm + to_string(which.settings),
           {.forecast_ns = plan.forecast_ns[id], .may_skip = is_from_wildcard(which, names)}});
    }
    const std::vector<Refusal> reasons = filter.judge(call, candidates);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      reasons[i] ? void(plan.likely_hopeless.insert(ids[i]))
                 : filter.note(call, candidates[i], plan.forecast_ns[ids[i]]);
    }
  }
}

// The entry whose key is nearest, and how many doublings away that is.
template <class Value>
std::pair<const Value&, double> nearest(const std::map<Count, Value>& values, Count key) {
  const auto distance = [&](auto it) {
    return std::abs(std::log2(static_cast<double>(it->first + 1) / static_cast<double>(key + 1)));
  };
  auto found = values.lower_bound(key);
  if (found == values.end() ||
      (found != values.begin() && distance(std::prev(found)) < distance(found)))
    --found;
  return {found->second, distance(found)};
}

}  // namespace

void model_forecasts(Plan& plan, const site::Site& site) {
  plan.modelled_ns.assign(plan.cases.size(), 0);
  for (const Batch& batch : plan.batches) {
    if (batch.observes || batch.simulated) continue;
    for (const int id : batch.cases) {
      const Case& which = plan.cases[id];
      plan.modelled_ns[id] = model_call_ns(which, site.nodes_for(site::JobShape::of(which.call)));
    }
  }
  plan.forecast_ns = plan.modelled_ns;
  find_likely_hopeless(plan);
}

void refine_forecasts(Plan& plan, const results::History& history) {
  const auto series_of = [&](std::size_t id) {
    const Case& it = plan.cases[id];
    return std::tuple(it.library, it.algorithm, it.call.collective, it.call.memory);
  };
  // Measured over modelled time, by ranks and then by bytes.
  std::map<decltype(series_of(0)), std::map<Count, std::map<Count, double>>> ratios;
  for (std::size_t id = 0; id < plan.cases.size(); ++id) {
    if (history.cases[id].rounds.empty() || plan.modelled_ns[id] == 0) continue;
    const Call& call = plan.cases[id].call;
    plan.forecast_ns[id] = stats::median(launch_medians_ns(history.cases[id]));
    plan.likely_hopeless.erase(static_cast<int>(id));
    ratios[series_of(id)][call.ranks][call.bytes()] = plan.forecast_ns[id] / plan.modelled_ns[id];
  }
  for (std::size_t id = 0; id < plan.cases.size() && !ratios.empty(); ++id) {
    if (!history.cases[id].rounds.empty()) continue;
    const auto series = ratios.find(series_of(id));
    if (series == ratios.end()) continue;
    const auto [by_bytes, ranks_away] = nearest(series->second, plan.cases[id].call.ranks);
    const auto [ratio, bytes_away] = nearest(by_bytes, plan.cases[id].call.bytes());
    // Bad news is believed at any distance, and good news less the further away it is from.
    const double weight = ratio > 1 ? 1 : 1 / (1 + (ranks_away + bytes_away) / 4);
    plan.forecast_ns[id] = plan.modelled_ns[id] * std::pow(ratio, weight);
  }
}

std::vector<CaseAdvice> advice_for(const Plan& plan, const results::History& history,
                                   const std::vector<int>& ids) {
  std::map<Call, double> best_ns;
  for (std::size_t id = 0; id < plan.cases.size(); ++id) {
    if (history.cases[id].rounds.empty()) continue;
    double& best = best_ns.try_emplace(plan.cases[id].call, plan.forecast_ns[id]).first->second;
    best = std::min(best, plan.forecast_ns[id]);
  }
  const std::set<std::string> names = names_in_full(plan.experiment);
  std::vector<CaseAdvice> advice;
  for (const int id : ids) {
    const bool is_measured = !history.cases[id].rounds.empty();
    advice.push_back({plan.forecast_ns[id], best_ns[plan.cases[id].call],
                      !is_measured && is_from_wildcard(plan.cases[id], names), is_measured});
  }
  return advice;
}

double estimate_start_up_ns(const site::Site& site, site::JobShape job_shape) {
  const int nodes = site.nodes_for(job_shape);
  return nodes == 1 && !site.is_queue ? 0.6e9 : 3e9 + 20e6 * nodes + 1e6 * job_shape.ranks;
}

double estimate_case_ns(const Plan& plan, const Batch& batch, int id, const Method& method) {
  const Case& which = plan.cases[id];
  if (batch.simulated) {
    // Three calls, with a butterfly's messages, and all ranks' data on one core.
    const double ranks = which.call.world_ranks();
    return 3 * ranks * (200e3 * std::log2(ranks + 1) + static_cast<double>(which.call.bytes()));
  }
  if (plan.likely_hopeless.contains(id)) return 0;
  // Writing the input and checking the result take about this much for each byte.
  const double call_ns = plan.forecast_ns[id] + 0.2 * static_cast<double>(which.call.bytes());
  // Naming the default takes a call of each of the library's algorithms.
  constexpr double usual_algorithms = 8;
  if (batch.observes) {
    return call_ns * (which.algorithm == default_algorithm ? usual_algorithms : 1);
  }
  if (method.duration_ns > 0) return static_cast<double>(plan.soak_ns());
  const double sample_ns = call_ns * method.calls_per_sample(which.call);
  constexpr double calls_to_check_and_warm_up = 4;
  constexpr double usual_samples = 1500;
  const double timing_ns = method.iterations > 0
                               ? static_cast<double>(method.iterations) * sample_ns
                               : std::max(stats::fewest_samples * sample_ns,
                                          std::min(usual_samples * sample_ns,
                                                   static_cast<double>(method.time_per_case_ns)));
  const bool overlaps = method.overlap || which.call.mode != Mode::blocking;
  return timing_ns * (1 + (method.phases ? 1 : 0) + (overlaps ? 4 : 0)) +
         calls_to_check_and_warm_up * call_ns;
}

double estimate_launch_ns(const Plan& plan, const Batch& batch) {
  double time_ns = batch.start_up_ns;
  for (const int id : batch.cases) {
    time_ns += estimate_case_ns(plan, batch, id, plan.experiment.method);
  }
  return time_ns;
}

Count peak_buffer_bytes(const Plan& plan, const Batch& batch) {
  Count peak = 0;
  for (const int id : batch.cases) {
    const Call& call = plan.cases[id].call;
    peak = std::max(peak, call.buffer_bytes(call.root));
  }
  return peak;
}

std::string format_node_hours(double node_ns) {
  const double hours = node_ns / 3600e9;
  return hours < 10 ? fmt::format("{:.2g} node-hours", hours)
                    : fmt::format("{:.0f} node-hours", hours);
}

}  // namespace collscope::plan
