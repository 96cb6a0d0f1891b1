#include "tune/shape_blocks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/units.hpp"

namespace collscope::tune {
namespace {

// Shapes that are alike, in ascending order of their ranks.
using Chain = std::vector<const MeasuredGains*>;

int ranks_per_node(const rules::Series& series) {
  return (series.ranks - 1) / std::max(series.nodes, 1) + 1;
}

// Infinite unless `more` continues a chain that ends at `fewer`.
double unlikeness(const rules::Series& fewer, const rules::Series& more) {
  if (fewer.ranks == more.ranks || fewer.nodes > more.nodes) return INFINITY;
  if (fewer.nodes <= 1) return fewer.nodes == more.nodes ? 0 : INFINITY;
  const double octaves = std::abs(std::log2(1.0 * ranks_per_node(more) / ranks_per_node(fewer)));
  return octaves < 1 ? octaves : INFINITY;
}

std::vector<Chain> chains_of(const Chain& shapes) {
  std::vector<Chain> chains;
  std::map<int, Chain> by_nodes;
  for (const MeasuredGains* shape : shapes) {
    const auto distance = [&](const Chain& it) {
      return unlikeness(it.back()->series(), shape->series());
    };
    const auto nearest = std::ranges::min_element(chains, {}, distance);
    const bool continues = nearest != chains.end() && std::isfinite(distance(*nearest));
    (continues ? *nearest : chains.emplace_back()).push_back(shape);
    if (shape->series().nodes > 1) by_nodes[shape->series().nodes].push_back(shape);
  }
  // Those with the fewest nodes for their ranks come first, and so get the library's rules.
  std::ranges::stable_sort(chains, {}, [](const Chain& it) {
    return std::pair(it.front()->series().nodes > 1, -ranks_per_node(it.front()->series()));
  });
  for (const auto& [nodes, chain] : by_nodes) chains.push_back(chain);
  std::erase_if(chains, [](const Chain& it) { return it.size() < 2; });
  return chains;
}

// The blocks of one collective, mode and memory.
class BlockCutter {
 public:
  BlockCutter(const Chain& shapes, bool extrapolates)
      : shapes_(shapes), extrapolates_(extrapolates) {
    for (int power = 2; power <= support::max_ranks; power *= 2)
      borders_.insert({power, power + 1});
    for (const MeasuredGains* shape : shapes) {
      const rules::Series& it = shape->series();
      borders_.insert({it.ranks, it.ranks + 1});
      taken_[it.ranks].emplace_back(it.nodes, it.nodes);
    }
  }

  void cut(std::vector<ShapeBlock>& blocks) {
    const std::vector<Chain> chains = chains_of(shapes_);
    std::set<int> densities;
    for (const MeasuredGains* shape : shapes_) {
      if (shape->series().nodes > 1) densities.insert(ranks_per_node(shape->series()));
    }
    has_one_density_ = !densities.empty() && *densities.rbegin() < 2 * *densities.begin();
    for (const Chain& chain : chains) {
      const double error = held_out_error(chain);
      const auto [least, most] = reach_of(chain);
      for (auto border = borders_.lower_bound(least); *border <= most; ++border) {
        const auto more =
            std::ranges::upper_bound(chain.begin() + 1, chain.end() - 1, *border, {},
                                     [](const MeasuredGains* it) { return it->series().ranks; });
        ShapeBlock block{chain[0]->series(),
                         std::min(*std::next(border) - 1, most),
                         0,
                         *(more - 1),
                         *more,
                         error};
        block.least.ranks = *border;
        if (!choose_nodes(block, chain)) continue;
        block.has_library_rules = block.least.memory == Memory::device || taken_[*border].empty();
        taken_[*border].emplace_back(block.least.nodes, block.most_nodes);
        blocks.push_back(block);
      }
    }
  }

 private:
  // A gain on one node says little about two. So the jobs between the largest single node and the
  // smallest shape on several are predicted from the latter's side.
  std::pair<int, int> reach_of(const Chain& chain) const {
    const rules::Series& first = chain.front()->series();
    int least = first.ranks;
    for (const MeasuredGains* shape : shapes_) {
      if (first.nodes > 1 && shape->series().nodes == 1 && shape->series().ranks < first.ranks)
        least = std::max(shape->series().ranks, first.ranks / 2) + 1;
    }
    const int last = chain.back()->series().ranks;
    return {least, static_cast<int>(
                       std::min(extrapolates_ ? 2 * Count{last} - 1 : last, support::max_ranks))};
  }

  // The nodes may be as full as the measured ones. If no emptier ones were measured, they may also
  // be down to half as full. Returns false if other blocks have all those node counts.
  bool choose_nodes(ShapeBlock& block, const Chain& chain) {
    int& least = block.least.nodes;
    int& most = block.most_nodes = least;
    const rules::Series& last = chain.back()->series();
    if (least > 1 && least != last.nodes) {
      const int first_density = ranks_per_node(block.fewer->series());
      const int second_density = ranks_per_node(block.more->series());
      const int emptiest = std::min(first_density, second_density);
      least = std::max((block.least.ranks - 1) / std::max(first_density, second_density) + 1, 2);
      most = has_one_density_ ? 2 * block.most_ranks / emptiest : 0;
      most = std::min({most, block.most_ranks, last.nodes});
      most = std::max(most, (block.most_ranks - 1) / emptiest + 1);
    }
    std::vector<std::pair<int, int>>& taken = taken_[block.least.ranks];
    std::ranges::sort(taken);
    for (const auto& [from, to] : taken) {
      if (from <= least) least = std::max(least, to + 1);
      if (from > least) most = std::min(most, from - 1);
    }
    return least <= most;
  }

  const Chain& shapes_;
  bool extrapolates_;
  bool has_one_density_ = false;
  std::set<int> borders_;
  /// The ranges of nodes that have rules of their own, by a block's fewest ranks.
  std::map<int, std::vector<std::pair<int, int>>> taken_;
};

}  // namespace

std::vector<ShapeBlock> blocks_between(const std::vector<MeasuredGains>& shapes,
                                       bool extrapolates) {
  std::map<std::tuple<Collective, Memory, Mode>, Chain> by_function;
  for (const MeasuredGains& shape : shapes) {
    const rules::Series& it = shape.series();
    if (!shape.curves().empty()) by_function[{it.collective, it.memory, it.mode}].push_back(&shape);
  }
  std::vector<ShapeBlock> blocks;
  for (auto& [function, own] : by_function) {
    std::ranges::sort(own, {}, &MeasuredGains::series);
    BlockCutter(own, extrapolates).cut(blocks);
  }
  return blocks;
}

std::vector<int> counts_to_measure(std::vector<int> counts) {
  constexpr std::size_t longest_whole_list = 8;
  if (counts.size() <= longest_whole_list) return counts;
  const int step = counts[1] - counts[0];
  const auto breaks_step = [&](int a, int b) { return b - a != step; };
  if (step <= 0 || std::ranges::adjacent_find(counts, breaks_step) != counts.end()) return counts;
  std::set<int> chosen{counts.front(), counts.back()};
  for (int power = 2; power < counts.back(); power *= 2) {
    const bool has_odd = std::countr_zero(static_cast<unsigned>(power)) % 2 == 1;
    for (const int wanted : {power, has_odd ? (power + power / 2) | 1 : power}) {
      if (wanted < counts.back()) chosen.insert(*std::ranges::lower_bound(counts, wanted));
    }
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace collscope::tune
