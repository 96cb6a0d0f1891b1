#include "topology/rank_order.hpp"

#include <algorithm>
#include <numeric>

#include "support/random.hpp"

namespace collscope::topology {
namespace {

// For each vertex, the others that it talks to and how much.
using Graph = std::vector<std::vector<std::pair<int, double>>>;
using Sequence = std::vector<int>;

Sequence in_order(std::size_t size) {
  Sequence sequence(size);
  std::iota(sequence.begin(), sequence.end(), 0);
  return sequence;
}

// Joins each cluster with the one that it talks to most, again and again, so that vertices that
// talk much end up next to each other.
Sequence by_affinity(const Graph& graph) {
  std::vector<Sequence> clusters;
  for (const int vertex : in_order(graph.size())) clusters.push_back({vertex});
  Sequence cluster_of = in_order(graph.size());
  while (clusters.size() > 1) {
    std::vector<Sequence> joined;
    for (std::size_t own = 0; own < clusters.size(); ++own) {
      if (clusters[own].empty()) continue;
      Sequence& merged = joined.emplace_back(std::exchange(clusters[own], {}));
      std::map<int, double> pull;
      for (const int vertex : merged) {
        for (const auto& [other, bytes] : graph[vertex]) {
          if (!clusters[cluster_of[other]].empty()) pull[cluster_of[other]] += bytes;
        }
      }
      if (pull.empty()) continue;
      const int partner =
          std::ranges::max_element(pull, {}, [](auto& p) { return p.second; })->first;
      std::ranges::copy(std::exchange(clusters[partner], {}), std::back_inserter(merged));
    }
    const bool has_merged = joined.size() < clusters.size();
    clusters = std::move(joined);
    if (!has_merged) break;
    for (int cluster = 0; cluster < std::ssize(clusters); ++cluster) {
      for (const int vertex : clusters[cluster]) cluster_of[vertex] = cluster;
    }
  }
  Sequence all;
  for (const Sequence& cluster : clusters) all.insert(all.end(), cluster.begin(), cluster.end());
  return all;
}

// A node's place on the path that goes along each row of a torus, and back along the next.
int place_on_snake(const Network& network, int node) {
  int rest = network.positions[node];
  int place = 0;
  int below = 1;
  for (const int side : network.torus_sides) {
    const int coordinate = rest % side;
    place = coordinate * below + (coordinate % 2 == 0 ? place : below - 1 - place);
    rest /= side;
    below *= side;
  }
  return place;
}

// Orders the nodes by group and switch or, on a torus, by row. The variant puts the largest groups
// first or, on a torus, reverses every other row.
Sequence by_neighbourhood(const Network& network, bool is_variant) {
  Sequence nodes = in_order(network.placement.nodes());
  if (!network.positions.empty()) {
    std::ranges::sort(nodes, {}, [&](int node) {
      return is_variant ? place_on_snake(network, node) : network.positions[node];
    });
    return nodes;
  }
  for (const Network::Level& level : network.levels) {
    std::vector<int> sizes(level.domains.size());
    for (const int domain : level.domain_of_node) sizes[domain] += is_variant ? 1 : 0;
    const std::vector<int>& domain = level.domain_of_node;
    std::ranges::stable_sort(
        nodes, {}, [&](int node) { return std::pair(-sizes[domain[node]], domain[node]); });
  }
  return nodes;
}

class Mapping {
 public:
  /// The k-th vertex of each size goes to the k-th node of that size.
  Mapping(const Network& network, const Graph& graph, const Sequence& vertices,
          const Sequence& nodes)
      : network_(&network), graph_(&graph), node_of_(vertices.size()) {
    std::map<std::size_t, Sequence> free_nodes;
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      free_nodes[size_of(*node)].push_back(*node);
    }
    for (const int vertex : vertices) {
      Sequence& fitting = free_nodes[size_of(vertex)];
      node_of_[vertex] = fitting.back();
      fitting.pop_back();
    }
  }

  const Sequence& nodes() const { return node_of_; }

  /// The bytes between groups decide, and those between switches break ties.
  std::pair<double, double> cost() const {
    std::pair<double, double> sum;
    for (int vertex = 0; vertex < std::ssize(node_of_); ++vertex) {
      for (const auto& [other, bytes] : (*graph_)[vertex]) {
        sum.first += bytes * static_cast<int>(distance(node_of_[vertex], node_of_[other]));
      }
      sum.second += cost_of(vertex);
    }
    return sum;
  }

  // The work is counted and not timed, so that the same input always gives the same order.
  void improve() {
    constexpr int most_trials_per_vertex = 1024;
    const int vertices = static_cast<int>(node_of_.size());
    const bool tries_all = vertices <= most_trials_per_vertex;
    std::int64_t work_left = network_->positions.empty() ? 100'000'000 : 20'000'000;
    for (bool has_improved = true; has_improved;) {
      has_improved = false;
      for (int a = 0; a < vertices && work_left > 0; ++a) {
        for (int trial = 0; trial < std::min(vertices, most_trials_per_vertex); ++trial) {
          const int b =
              tries_all ? trial
                        : static_cast<int>(support::below(support::mix(work_left, a), vertices));
          work_left -= 1 + std::ssize((*graph_)[a]) + std::ssize((*graph_)[b]);
          has_improved = swap_if_better(a, b) || has_improved;
        }
      }
    }
  }

 private:
  std::size_t size_of(int vertex) const { return network_->placement.members(vertex).size(); }

  // Hops on a torus; otherwise 1 between groups, and a fraction for each level below.
  double distance(int a, int b) const {
    constexpr double inner_level_weight = 1.0 / 1024;
    double sum = 0;
    if (!network_->positions.empty()) {
      network_->for_each_hop(a, b, [&](int /*here*/, int /*next*/) { ++sum; });
      return sum;
    }
    for (const Network::Level& level : network_->levels) {
      if (level.domain_of_node[a] == level.domain_of_node[b]) break;
      sum += &level == &network_->groups() ? 1 : inner_level_weight;
    }
    return sum;
  }

  double cost_of(int vertex) const {
    double sum = 0;
    for (const auto& [other, bytes] : (*graph_)[vertex]) {
      sum += bytes * distance(node_of_[vertex], node_of_[other]);
    }
    return sum;
  }

  bool swap_if_better(int a, int b) {
    if (size_of(a) != size_of(b) || distance(node_of_[a], node_of_[b]) == 0) return false;
    const double before = cost_of(a) + cost_of(b);
    std::swap(node_of_[a], node_of_[b]);
    if (cost_of(a) + cost_of(b) < before * (1 - 1e-12)) return true;
    std::swap(node_of_[a], node_of_[b]);
    return false;
  }

  const Network* network_;
  const Graph* graph_;
  Sequence node_of_;
};

template <class Value>
void rearrange(std::vector<Value>& by_node, const Sequence& nodes) {
  const std::vector<Value> before = by_node;
  for (std::size_t vertex = 0; vertex < before.size(); ++vertex)
    by_node[vertex] = before[nodes[vertex]];
}

}  // namespace

void RankOrder::add(const Flow& flow) {
  const int from = network_.placement.node_of(flow.from);
  const int to = network_.placement.node_of(flow.to);
  if (from == to) return;
  // A message counts as a byte too, so that barriers have an order.
  bytes_[from][to] += flow.bytes + flow.messages;
  bytes_[to][from] += flow.bytes + flow.messages;
}

Network RankOrder::suggest() const {
  Graph graph;
  for (const auto& peers : bytes_) {
    std::ranges::sort(graph.emplace_back(peers.begin(), peers.end()));
  }
  const Sequence given = in_order(graph.size());
  Mapping best(network_, graph, given, given);
  std::vector<Mapping> mappings;
  for (const Sequence& vertices : {given, by_affinity(graph)}) {
    for (const bool is_variant : {false, true}) {
      mappings.emplace_back(network_, graph, vertices, by_neighbourhood(network_, is_variant));
    }
  }
  // Ties go to the earlier starting orders, which keep groups together and so suit other calls too.
  mappings.push_back(best);
  for (Mapping& mapping : mappings) {
    mapping.improve();
    if (mapping.cost() < best.cost()) best = mapping;
  }
  Network reordered = network_;
  rearrange(reordered.hosts, best.nodes());
  rearrange(reordered.positions, best.nodes());
  for (Network::Level& level : reordered.levels) rearrange(level.domain_of_node, best.nodes());
  return reordered;
}

std::string host_file_of(const Network& network) {
  std::string text;
  for (int rank = 0; rank < network.placement.ranks(); ++rank) {
    text += network.hosts.at(network.placement.node_of(rank)) + "\n";
  }
  return text;
}

}  // namespace collscope::topology
