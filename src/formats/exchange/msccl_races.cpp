// Finds races with vector clocks, one rank at a time.
#include <algorithm>
#include <functional>
#include <optional>
#include <unordered_map>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/exchange/msccl_order.hpp"
#include "schedule/verify/data_flow.hpp"

namespace collscope::exchange {
namespace {

// For each block of the rank: how many of its steps are known to be over.
using BlockClock = std::vector<int>;

class RaceSearch {
 public:
  RaceSearch(const MscclProgram& program, const MscclOrder& order, int rank, Count& budget)
      : program_(program), nodes_(order.nodes), rank_(rank), budget_(budget) {}

  // Without `follows_messages`, `ids` need only hold the rank's own nodes.
  std::optional<std::string> run(const std::vector<int>& ids, bool follows_messages) {
    const auto needs_of = [&](const MscclNode& it) {
      return std::array{it.previous, it.awaited, follows_messages ? it.sender : -1};
    };
    std::unordered_map<int, std::pair<int, BlockClock>> kept;  // with the nodes that still need it
    for (const int id : ids) {
      for (const int need : needs_of(nodes_[id])) ++kept[need].first;
    }
    for (const int id : ids) {
      const MscclNode& node = nodes_[id];
      BlockClock clock(program_.ranks[rank_].blocks.size());
      spend(std::ssize(clock) + 64);
      for (const int need : needs_of(node)) {
        if (need < 0) continue;
        auto& [users, known] = kept.at(need);
        for (std::size_t i = 0; i < clock.size(); ++i) clock[i] = std::max(clock[i], known[i]);
        if (--users == 0) kept.erase(need);
      }
      if (node.rank == rank_) {
        clock[node.block] = node.position + 1;
        if (auto race = visit(node, clock)) return race;
      }
      if (kept.contains(id)) kept[id].second = std::move(clock);
    }
    return std::nullopt;
  }

 private:
  struct Uses {
    const MscclNode* writer = nullptr;
    std::vector<const MscclNode*> readers;
  };

  void spend(Count work) {
    if ((budget_ -= work) < 0)
      throw InputError(
          "it has too many steps and thread blocks to search for races, beyond the limit");
  }

  std::optional<std::string> visit(const MscclNode& node, const BlockClock& clock) {
    const MscclStep& step = *node.step;
    const auto is_unordered = [&](const MscclNode* it) {
      return it != nullptr && clock[it->block] <= it->position;
    };
    for (const bool writes : {false, true}) {
      if (!(writes ? step.writes_target() : step.reads_source())) continue;
      const Range named = (writes ? step.target : step.source).range(step.count);
      const Range real = program_.resolve(named, rank_);
      std::vector<Uses>& chunks = uses_.at(static_cast<std::size_t>(real.buffer));
      chunks.resize(std::max<std::size_t>(chunks.size(), real.end()));
      for (Count i = 0; i < real.count; ++i) {
        auto& [writer, readers] = chunks[real.offset + i];
        spend(8 + std::ssize(readers));
        std::erase_if(readers, std::not_fn(is_unordered));
        const MscclNode* other = is_unordered(writer)         ? writer
                                 : writes && !readers.empty() ? readers[0]
                                                              : nullptr;
        if (other != nullptr) {
          return fmt::format(
              "race: {} {} {}, which tb {}, step {} {}, and neither waits for the other",
              node.place(), writes ? "writes" : "reads", describe_chunks(named.slice(i, 1)),
              other->block, other->position, other == writer ? "writes" : "reads");
        }
        if (writes) {
          writer = &node;
        } else {
          readers.push_back(&node);
        }
      }
    }
    return std::nullopt;
  }

  const MscclProgram& program_;
  const std::vector<MscclNode>& nodes_;
  int rank_;
  Count& budget_;
  std::array<std::vector<Uses>, 3> uses_;
};

}  // namespace

// Most programs order their steps within the rank, which is far quicker to show.
void check_races(const MscclProgram& program, const MscclOrder& order) {
  Count budget = Count{1} << 33U;
  std::vector<std::vector<int>> own(program.size());
  for (const int id : order.sequence) own[order.nodes[id].rank].push_back(id);
  for (int rank = 0; rank < program.size(); ++rank) {
    if (!RaceSearch(program, order, rank, budget).run(own[rank], false)) continue;
    if (const auto race = RaceSearch(program, order, rank, budget).run(order.sequence, true)) {
      throw Flaw(*race);
    }
  }
}

}  // namespace collscope::exchange
