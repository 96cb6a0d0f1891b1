// Reductions as expressions over ranks. Two expressions have the same id exactly when they combine
// the same ranks in the same order with the same brackets.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "schedule/verify/symbolic_memory.hpp"

namespace collscope {

class Expressions {
 public:
  /// The ids 0 ... ranks - 1 are those ranks' inputs.
  explicit Expressions(int ranks);

  /// Returns nothing if some rank occurs in both expressions.
  std::optional<ExpressionId> combine(ExpressionId left, ExpressionId right);
  /// The lowest rank that is in both.
  int shared_rank(ExpressionId left, ExpressionId right) const;

  bool has_all_ranks(ExpressionId id) const { return has_first_ranks(id, ranks_); }
  /// Whether it has the ranks below `end`, and no others.
  bool has_first_ranks(ExpressionId id, int end) const;
  bool is_in_rank_order(ExpressionId id) const { return nodes_[id].in_rank_order; }
  /// For example, `ranks 0-3, 6`.
  std::string describe(ExpressionId id) const;

 private:
  struct RankRun {
    int first;
    int end;
  };
  struct Node {
    std::uint32_t first_run;
    std::uint32_t runs;
    bool in_rank_order;
  };
  std::span<const RankRun> ranks_of(ExpressionId id) const;

  int ranks_;
  std::vector<RankRun> runs_;
  std::vector<Node> nodes_;
  std::unordered_map<std::uint64_t, ExpressionId> known_;
  std::vector<RankRun> merged_;
};

}  // namespace collscope
