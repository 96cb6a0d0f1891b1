#include "formats/rules/decisions.hpp"

#include <algorithm>
#include <climits>
#include <set>

#include "model/algorithm_id.hpp"

namespace collscope::rules {
namespace {

const Rule* preload_rule_for(const DecisionTable& table, Series call, Count bytes) {
  const auto serves = [&](const Rule& it) {
    return it.layer == Layer::preload && it.serves(call) && can_span(it, call.nodes);
  };
  if (call.collective == Collective::reduce_scatter_block && call.mode == Mode::blocking &&
      std::ranges::none_of(table.rules, serves)) {
    call.collective = Collective::reduce_scatter;
  }
  const bool is_empty =
      bytes == 0 && call.collective != Collective::barrier && !has_private_counts(call.collective);
  if (is_empty || bytes > INT_MAX) return nullptr;
  const auto found = std::ranges::find_if(
      table.rules, [&](const Rule& it) { return serves(it) && it.covers(bytes); });
  return found == table.rules.end() ? nullptr : &*found;
}

// MPI's files do not count nodes, and Intel MPI's variables do not count ranks either.
const Rule* library_rule_for(const DecisionTable& table, Series call, Count bytes) {
  for (const Rule& rule : table.rules) {
    if (call.memory == Memory::host) {
      call.nodes = 0;
      if (table.family == LibraryFamily::intelmpi) call.ranks = rule.series.ranks;
    }
    if (rule.layer == Layer::library && rule.serves(call) && rule.covers(bytes)) return &rule;
  }
  return nullptr;
}

// The first value of each interval within which no rule begins or ends, and one beyond the last.
struct Borders {
  std::set<Count> ranks;
  std::set<Count> nodes;
  std::set<Count> bytes;

  void add(const Rule& rule) {
    ranks.insert({rule.series.ranks, rule.most_ranks() + 1});
    nodes.insert({rule.series.nodes, rule.most_nodes() + 1});
    bytes.insert({rule.from_bytes, std::min(rule.to_bytes, any_size - 1) + 1});
    if (rule.layer == Layer::preload) bytes.insert(1);  // Empty calls are passed through.
    if (rule.measured_bytes) {
      bytes.insert(
          {rule.measured_bytes->first, std::min(rule.measured_bytes->second, any_size - 1) + 1});
    }
  }
};

template <class Visit>
void for_each_interval(const std::set<Count>& borders, Visit visit) {
  for (auto it = borders.begin(); it != borders.end() && std::next(it) != borders.end(); ++it)
    visit(*it, *std::next(it) - 1);
}

void add_sizes(const DecisionTable& table, Region block, const std::set<Count>& borders,
               bool preloads, std::vector<Region>& regions) {
  const std::size_t first = regions.size();
  for_each_interval(borders, [&](Count from_bytes, Count to_bytes) {
    block.decision = decide(table, block.series, from_bytes, preloads);
    if (block.decision.rule == nullptr) return;
    block.from_bytes = from_bytes;
    block.to_bytes = to_bytes == any_size - 1 ? any_size : to_bytes;
    if (regions.size() > first && regions.back().decision == block.decision &&
        regions.back().to_bytes + 1 == from_bytes) {
      regions.back().to_bytes = block.to_bytes;
    } else {
      regions.push_back(block);
    }
  });
}

}  // namespace

bool can_span(const Rule& rule, int nodes) {
  return nodes <= 1 || AlgorithmId(rule.algorithm).family != "shm" ||
         (rule.series.mode == Mode::blocking && !has_private_counts(rule.series.collective));
}

Decision decide(const DecisionTable& table, const Series& call, Count bytes, bool preloads) {
  const Rule* rule = preloads ? preload_rule_for(table, call, bytes) : nullptr;
  if (rule == nullptr) rule = library_rule_for(table, call, bytes);
  if (rule == nullptr) return {};
  const auto [from_bytes, to_bytes] = rule->measured_bytes.value_or(std::pair(Count{0}, any_size));
  const bool is_measured =
      !rule->prediction && rule->serves(call) && from_bytes <= bytes && bytes <= to_bytes;
  return {rule, is_measured ? Basis::measured : Basis::predicted};
}

std::vector<Region> regions_of(const DecisionTable& table, bool preloads) {
  std::map<Series, std::vector<const Rule*>> by_function;
  for (const Rule& rule : table.rules) {
    Series function{rule.series.collective, 0, 0, rule.series.memory, rule.series.mode};
    by_function[function].push_back(&rule);
    if (function.collective == Collective::reduce_scatter && function.mode == Mode::blocking &&
        rule.layer == Layer::preload) {
      function.collective = Collective::reduce_scatter_block;
      by_function[function].push_back(&rule);
    }
  }
  std::vector<Region> regions;
  for (const auto& entry : by_function) {
    Borders all;
    for (const Rule* rule : entry.second) all.add(*rule);
    Region block{entry.first};
    for_each_interval(all.ranks, [&](Count ranks, Count most_ranks) {
      block.series.ranks = static_cast<int>(ranks);
      block.most_ranks = static_cast<int>(most_ranks);
      Borders own;
      for (const Rule* rule : entry.second) {
        if (rule->covers_ranks(block.series.ranks)) own.add(*rule);
      }
      for_each_interval(own.nodes, [&](Count nodes, Count most_nodes) {
        block.series.nodes = static_cast<int>(nodes);
        block.most_nodes = static_cast<int>(most_nodes);
        const auto serves = [&](const Rule* it) {
          return it->covers_ranks(block.series.ranks) && it->covers_nodes(block.series.nodes);
        };
        if (std::ranges::any_of(entry.second, serves))
          add_sizes(table, block, own.bytes, preloads, regions);
      });
    });
  }
  return regions;
}

}  // namespace collscope::rules
