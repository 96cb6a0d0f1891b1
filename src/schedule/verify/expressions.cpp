#include "schedule/verify/expressions.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace collscope {

Expressions::Expressions(int ranks) : ranks_(ranks) {
  for (int rank = 0; rank < ranks; ++rank) {
    nodes_.push_back({static_cast<std::uint32_t>(rank), 1, true});
    runs_.push_back({rank, rank + 1});
  }
}

std::span<const Expressions::RankRun> Expressions::ranks_of(ExpressionId id) const {
  return std::span(runs_).subspan(nodes_[id].first_run, nodes_[id].runs);
}

std::optional<ExpressionId> Expressions::combine(ExpressionId left, ExpressionId right) {
  const std::uint64_t key = static_cast<std::uint64_t>(left) << 32U | static_cast<unsigned>(right);
  if (const auto entry = known_.find(key); entry != known_.end()) return entry->second;

  const bool in_order = is_in_rank_order(left) && is_in_rank_order(right) &&
                        ranks_of(left).back().end <= ranks_of(right).front().first;
  merged_.clear();
  std::ranges::merge(ranks_of(left), ranks_of(right), std::back_inserter(merged_), {},
                     &RankRun::first, &RankRun::first);
  const std::size_t first_run = runs_.size();
  for (const RankRun& run : merged_) {
    const int end_so_far = runs_.size() > first_run ? runs_.back().end : -1;
    if (run.first < end_so_far) return std::nullopt;
    if (run.first == end_so_far) {
      runs_.back().end = run.end;
    } else {
      runs_.push_back(run);
    }
  }
  nodes_.push_back({static_cast<std::uint32_t>(first_run),
                    static_cast<std::uint32_t>(runs_.size() - first_run), in_order});
  return known_[key] = static_cast<ExpressionId>(nodes_.size() - 1);
}

int Expressions::shared_rank(ExpressionId left, ExpressionId right) const {
  for (const RankRun& a : ranks_of(left)) {
    for (const RankRun& b : ranks_of(right)) {
      if (a.first < b.end && b.first < a.end) return std::max(a.first, b.first);
    }
  }
  return -1;
}

bool Expressions::has_first_ranks(ExpressionId id, int end) const {
  const std::span<const RankRun> runs = ranks_of(id);
  return runs.size() == 1 && runs[0].first == 0 && runs[0].end == end;
}

std::string Expressions::describe(ExpressionId id) const {
  constexpr std::size_t most_listed = 8;
  std::vector<std::string> parts;
  for (const auto& [first, end] : ranks_of(id)) {
    if (parts.size() == most_listed) {
      parts.emplace_back("...");
      break;
    }
    parts.push_back(end - first == 1 ? std::to_string(first)
                                     : fmt::format("{}-{}", first, end - 1));
  }
  return fmt::format("rank{} {}", id < ranks_ ? "" : "s", fmt::join(parts, ", "));
}

}  // namespace collscope
