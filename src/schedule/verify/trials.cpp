#include "schedule/verify/trials.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "support/random.hpp"

namespace collscope {
namespace {

// Segments shorter than this do not cut a block evenly enough for a cost formula.
constexpr Count shortest_costed_segment = 1024;

constexpr int most_ranks_with_matrix = 1024;

struct NamedPlacement {
  std::string name;
  std::vector<int> nodes;
};

template <class NodeOf>
NamedPlacement placed(std::string name, int ranks, NodeOf node_of) {
  std::vector<int> nodes(ranks);
  for (int rank = 0; rank < ranks; ++rank) nodes[rank] = node_of(rank);
  return {std::move(name), std::move(nodes)};
}

NamedPlacement equal_nodes(int ranks) {
  int per_node = 4;
  while (ranks % per_node != 0) --per_node;
  return placed(fmt::format("{} per node", per_node), ranks,
                [=](int rank) { return rank / per_node; });
}

std::vector<NamedPlacement> placements_for(const Algorithm& algorithm, int ranks) {
  std::vector<NamedPlacement> all{equal_nodes(ranks)};
  if (!algorithm.uses_placement) return all;
  const int cyclic = ranks / 4 + 1;
  all.push_back(placed("uneven nodes of 5, 2, 5, 2, ...", ranks,
                       [](int rank) { return rank / 7 * 2 + (rank % 7 < 5 ? 0 : 1); }));
  all.push_back(placed(fmt::format("round robin on {} nodes", cyclic), ranks,
                       [=](int rank) { return rank % cyclic; }));
  all.push_back(placed("1 per node", ranks, [](int rank) { return rank; }));
  if (ranks <= most_ranks_paired) all.push_back(placed("one node", ranks, [](int) { return 0; }));
  return all;
}

// A quarter of these are zero.
std::vector<Count> irregular_counts(int ranks, std::uint64_t seed) {
  std::vector<Count> counts(ranks);
  for (int rank = 0; rank < ranks; ++rank)
    counts[rank] = static_cast<Count>(support::below(support::mix(seed, rank), 4)) * 3;
  return counts;
}

void add_uneven_counts(Problem problem, std::vector<Problem>& problems) {
  const int ranks = problem.ranks;
  const auto add = [&](std::vector<Count> counts) {
    problem.count = std::reduce(counts.begin(), counts.end());
    problem.block_counts = std::move(counts);
    problems.push_back(problem);
  };
  add(irregular_counts(ranks, ranks));
  // One rank has nearly everything, and in an alltoallv gets it from all.
  std::vector<Count> lopsided(ranks);
  lopsided[0] = 1;
  lopsided[2 * ranks / 3] = 1000;
  problem.rotates_blocks = false;
  add(lopsided);
  if (problem.collective != Collective::alltoallv || ranks > most_ranks_with_matrix) return;
  problem.block_counts.clear();
  problem.count = 9 * Count{ranks};
  for (int rank = 0; rank < ranks; ++rank)
    problem.pair_counts.push_back(irregular_counts(ranks, support::mix(ranks, rank)));
  problems.push_back(problem);
}

// Problems that differ in their counts alone.
std::vector<Problem> counts_for(const ChosenAlgorithm& chosen, int ranks) {
  Problem problem = long_trial(chosen, ranks).problem;
  const Collective collective = problem.collective;
  if (collective == Collective::barrier) return {problem};
  const Count p = ranks;
  std::vector<Problem> problems{problem};
  const std::set<Count> awkward = has_equal_blocks(collective)
                                      ? std::set<Count>{0, p}
                                      : std::set<Count>{0, 1, p - 1, 2 * p + 3};
  for (const Count count : awkward) {
    problem.count = count;
    problems.push_back(problem);
  }
  if (has_block_counts(collective)) add_uneven_counts(problem, problems);
  return problems;
}

std::vector<int> roots_for(Collective collective, int ranks, std::vector<int> roots) {
  if (!has_root(collective)) return {0};
  if (!roots.empty()) {
    std::erase_if(roots, [=](int root) { return root >= ranks; });
    return roots;
  }
  if (ranks > most_ranks_crossed) return {0, 1, ranks / 2, ranks - 1};
  roots.resize(ranks);
  std::iota(roots.begin(), roots.end(), 0);
  return roots;
}

// How many values each axis of the trials has.
struct Shape {
  std::size_t counts;
  std::size_t roots;
  std::size_t modes;
  std::size_t placements;
};
using AddTrial = std::function<void(std::size_t count, std::size_t root, std::size_t mode,
                                    std::size_t placement)>;

// Makes every combination. Without `all_modes` the buffer mode alternates, unless nothing else
// varies.
void cross(const Shape& shape, bool all_modes, const AddTrial& add) {
  const std::size_t settings = shape.roots * shape.placements;
  for (std::size_t count = 0; count < shape.counts; ++count) {
    for (std::size_t i = 0; i < settings; ++i) {
      for (std::size_t mode = 0; mode < shape.modes; ++mode) {
        if (all_modes || settings == 1 || mode == (count + i) % shape.modes) {
          add(count, i / shape.placements, mode, i % shape.placements);
        }
      }
    }
  }
}

// Covers every count, and pairs every root, mode and placement with a count that gives most ranks a
// block.
void cover(const Shape& shape, const std::vector<Problem>& counts, const AddTrial& add) {
  std::vector<std::size_t> full;
  for (std::size_t count = 0; count < shape.counts; ++count) {
    if (count == 0 || counts[count].count > 1) {
      full.push_back(count);
    } else {
      add(count, count % shape.roots, count % shape.modes, count % shape.placements);
    }
  }
  for (std::size_t i = 0; i < std::max({full.size(), shape.roots, shape.placements}); ++i) {
    add(full[std::min(i, full.size() - 1)], (i + 1) % shape.roots, i % shape.modes,
        i % shape.placements);
  }
}

}  // namespace

Trial long_trial(const ChosenAlgorithm& chosen, int ranks) {
  const Collective collective = chosen.algorithm.collective;
  const Count segment = chosen.arguments.has("segment") ? chosen.arguments["segment"] : 0;
  // A pipeline's operations grow with ranks times segments, so the segments stop growing.
  const Count segmented =
      (segment + (segment + 1) / 2) * std::min(ranks, most_ranks_paired) / ranks;
  const Count block = segment > 0 ? std::max<Count>(segmented, 1) : Count{5} << 30U;
  auto [name, nodes] = equal_nodes(ranks);
  return {.problem = {.collective = collective,
                      .ranks = ranks,
                      .count = collective == Collective::barrier ? 0 : block * ranks,
                      .element_bytes = 1,
                      .commutative = !chosen.algorithm.keeps_rank_order},
          .nodes = std::move(nodes),
          .placement_name = chosen.algorithm.uses_placement ? name : "",
          .bounds_cost = segment == 0 || segment >= shortest_costed_segment};
}

std::vector<Trial> trials_for(const ChosenAlgorithm& chosen, int ranks,
                              const std::vector<int>& roots) {
  const Algorithm& algorithm = chosen.algorithm;
  const std::vector<Problem> counts = counts_for(chosen, ranks);
  const std::vector<int> all_roots = roots_for(algorithm.collective, ranks, roots);
  const std::vector<NamedPlacement> placements = placements_for(algorithm, ranks);
  const std::size_t modes = has_in_place_form(algorithm.collective) ? 2 : 1;
  const bool bounds_cost = long_trial(chosen, ranks).bounds_cost;

  std::vector<Trial> trials;
  const auto add = [&](std::size_t count, std::size_t root, std::size_t mode, std::size_t place) {
    Problem problem = counts[count];
    problem.root = all_roots[root];
    // An alltoallv in place must receive from each rank as much as it sends there.
    problem.in_place =
        mode == 1 && (problem.rotates_blocks || problem.collective != Collective::alltoallv);
    trials.push_back({std::move(problem), placements[place].nodes,
                      algorithm.uses_placement ? placements[place].name : "",
                      bounds_cost && count == 0 && place == 0});
  };
  const Shape shape{counts.size(), all_roots.size(), modes, placements.size()};
  if (ranks <= most_ranks_paired) {
    cross(shape, ranks <= most_ranks_crossed, add);
  } else if (!all_roots.empty()) {
    cover(shape, counts, add);
  }
  return trials;
}

std::string describe(const Trial& trial) {
  const Problem& problem = trial.problem;
  std::string text = fmt::format("p = {}, count {}", problem.ranks, problem.count);
  if (!problem.block_counts.empty()) text += " in irregular blocks";
  if (!problem.pair_counts.empty()) text += " at most, by a matrix";
  if (has_root(problem.collective)) text += fmt::format(", root {}", problem.root);
  if (problem.in_place) text += ", in place";
  return trial.placement_name.empty() ? text : text + ", " + trial.placement_name;
}

}  // namespace collscope
