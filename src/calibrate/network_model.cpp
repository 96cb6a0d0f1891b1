#include "calibrate/network_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

namespace collscope::calibrate {
namespace {

// Errors below this, in log time, count by their square.
constexpr double smooth_error = 0.05;
// The weight, in samples, with which a cost is held at its usual value. It matters only for a cost
// that the samples do not show.
constexpr double prior_weight = 0.02;

double dot(const Terms& a, const Terms& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Each cost moves by the mean error of the samples, weighted by its share of their times. That is
// a gradient step in the logarithms, which keeps the costs positive. Returns the remaining error.
double fit_costs(NetworkModel& model, const std::vector<Sample>& samples) {
  constexpr int passes = 4;
  constexpr int steps_per_pass = 150;
  const Terms usual = NetworkModel{}.costs_ns;
  Terms& costs = model.costs_ns;
  std::vector<Terms> amounts(samples.size());
  double loss = 0;
  for (int step = 0; step < passes * steps_per_pass; ++step) {
    Terms pull{};
    Terms weight{};
    loss = 0;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      // The amounts within a node depend on the links' costs.
      if (step % steps_per_pass == 0) amounts[i] = model.amounts_of(*samples[i].call);
      const double ns = dot(amounts[i], costs);
      const double error = std::log(ns / samples[i].time_ns);
      const double size = std::sqrt(error * error + smooth_error * smooth_error);
      loss += size;
      for (std::size_t term = 0; term < term_count; ++term) {
        const double share = amounts[i][term] * costs[term] / ns / size;
        pull[term] += share * error;
        weight[term] += share;
      }
    }
    for (std::size_t term = 0; term < term_count; ++term) {
      const double drift = std::log(costs[term] / usual[term]);
      costs[term] *= std::exp(-(pull[term] + prior_weight * drift) / (weight[term] + prior_weight));
    }
  }
  return loss;
}

}  // namespace

Terms NetworkModel::amounts_of(const CallSteps& call) const {
  Terms amounts{};
  for (const auto& [term, work] :
       {std::pair(reduced_byte, &call.reductions), std::pair(copied_byte, &call.copies)}) {
    for (const auto& [bytes, times] : *work)
      amounts[term + (bytes > cache_bytes ? 1 : 0)] += times * static_cast<double>(bytes);
  }
  for (const auto& [step, times] : call.steps) {
    const std::size_t protocol =
        std::ranges::lower_bound(thresholds_bytes, step.largest_bytes) - thresholds_bytes.begin();
    const double bytes = times * static_cast<double>(step.bytes);
    amounts[message_overhead] += times * static_cast<double>(step.messages);
    if (step.off_node == 0) {
      amounts[node_latency] += times * costs_ns[link_latency + protocol] / costs_ns[link_latency];
      amounts[node_byte] += bytes * costs_ns[link_byte + protocol] / costs_ns[link_byte];
      continue;
    }
    // A message crosses two links under one switch, and four between two. A rendezvous starts only
    // once its receive has, so the longest route then sets the pace of all ranks, even in a ring.
    const double links = step.largest_bytes < eager_bytes() ? 2 * (step.off_node + step.off_leaf)
                         : step.off_leaf > 0                ? 4
                                                            : 2;
    amounts[link_latency + protocol] += times * links;
    // The flows on the busiest link share its bandwidth.
    const double flows =
        call.ranks_per_node * std::max(step.off_node, step.off_leaf * nodes_per_leaf / uplinks);
    amounts[link_byte + protocol] += bytes * std::max(flows, 1.0);
  }
  return amounts;
}

double NetworkModel::time_ns(const CallSteps& call) const {
  return dot(amounts_of(call), costs_ns);
}

NetworkModel fit_network(const std::vector<Sample>& samples) {
  NetworkModel best;
  double least_loss = fit_costs(best, samples);
  const auto try_changed = [&](const auto& change) {
    NetworkModel model = best;
    change(model);
    if (std::ranges::adjacent_find(model.thresholds_bytes, std::greater_equal{}) !=
        model.thresholds_bytes.end())
      return;
    model.costs_ns = NetworkModel{}.costs_ns;
    // A change has to earn its place, or samples that cannot tell would choose at random.
    if (const double loss = fit_costs(model, samples); loss < 0.995 * least_loss) {
      least_loss = loss;
      best = model;
    }
  };
  for (int sweep = 0; sweep < 2; ++sweep) {
    for (int uplinks = nodes_per_leaf; uplinks >= 1; uplinks /= 2)
      try_changed([&](NetworkModel& it) { it.uplinks = uplinks; });
    for (Count bytes = 256; bytes <= 64 << 20; bytes *= 4) {
      for (std::size_t i = 0; i + 1 < protocols; ++i)
        try_changed([&](NetworkModel& it) { it.thresholds_bytes.at(i) = bytes; });
      if (bytes >= 64 << 10) try_changed([&](NetworkModel& it) { it.cache_bytes = bytes; });
    }
  }
  return best;
}

std::string to_platform(const NetworkModel& model) {
  const Terms& ns = model.costs_ns;
  const auto factors = [&](std::size_t first, bool is_rate) {
    std::string text = "0:1";
    for (std::size_t i = 1; i < protocols; ++i) {
      const double ratio = ns.at(first + i) / ns.at(first);
      text +=
          fmt::format(";{}:{:.4g}", model.thresholds_bytes.at(i - 1), is_rate ? 1 / ratio : ratio);
    }
    return text;
  };
  return fmt::format(
      R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- {mark}. collscope fills in the placeholders for the nodes that a launch needs.
     Each factor holds for messages above so many bytes, and os and ois are a send's seconds. -->
<platform version="4.1">
  <config>
    <prop id="smpi/lat-factor" value="{latencies}"/>
    <prop id="smpi/bw-factor" value="{bandwidths}"/>
    <prop id="smpi/async-small-thresh" value="{eager}"/>
    <prop id="smpi/os" value="0:{overhead:.4g}:0"/>
    <prop id="smpi/ois" value="0:{overhead:.4g}:0"/>
  </config>
  <cluster id="calibrated" topology="FAT_TREE" topo_parameters="2;{per_leaf},${{leaves}};1,{uplinks};1,1"
           prefix="n" radical="${{hosts}}" suffix="" speed="1Gf"
           bw="{bw:.4g}GBps" lat="{lat:.1f}ns" sharing_policy="SPLITDUPLEX"
           loopback_bw="{node_bw:.4g}GBps" loopback_lat="{node_lat:.1f}ns">
    <prop id="reduce_gbs" value="{reduce:.4g}"/>
    <prop id="copy_gbs" value="{copy:.4g}"/>
    <prop id="cache_mib" value="{cache:g}"/>
    <prop id="uncached_reduce_gbs" value="{slow_reduce:.4g}"/>
    <prop id="uncached_copy_gbs" value="{slow_copy:.4g}"/>
  </cluster>
</platform>
)",
      fmt::arg("mark", platform_mark), fmt::arg("eager", model.eager_bytes()),
      fmt::arg("latencies", factors(link_latency, false)),
      fmt::arg("bandwidths", factors(link_byte, true)),
      fmt::arg("overhead", ns[message_overhead] / 1e9), fmt::arg("per_leaf", nodes_per_leaf),
      fmt::arg("uplinks", model.uplinks), fmt::arg("bw", 1 / ns[link_byte]),
      fmt::arg("lat", ns[link_latency]), fmt::arg("node_bw", 1 / ns[node_byte]),
      fmt::arg("node_lat", ns[node_latency]), fmt::arg("reduce", 1 / ns[reduced_byte]),
      fmt::arg("copy", 1 / ns[copied_byte]),
      fmt::arg("cache", static_cast<double>(model.cache_bytes) / (1 << 20)),
      fmt::arg("slow_reduce", 1 / ns[reduced_byte + 1]),
      fmt::arg("slow_copy", 1 / ns[copied_byte + 1]));
}

}  // namespace collscope::calibrate
