// What an algorithm writes its Schedule with. schedule.hpp gives the meaning of a step.
#pragma once

#include <functional>

#include <collscope/problem.hpp>
#include <collscope/schedule.hpp>

namespace collscope {

class Builder;

/// Adds operations to the latest step. Empty ranges are left out, on both sides of a message.
class StepBuilder {
 public:
  StepBuilder& send(int peer, Range from);
  StepBuilder& recv(int peer, Range to);
  /// `own` becomes the message combined with `own`. The same step may also send `own`.
  StepBuilder& recv_reduce(int peer, Range own, Order order = Order::received_first);
  StepBuilder& signal(int peer);
  StepBuilder& await(int peer);
  /// `to` = `left` op `right`. `to` may be either operand.
  StepBuilder& reduce(Range to, Range left, Range right);
  StepBuilder& copy(Range to, Range from);

 private:
  friend class Builder;
  StepBuilder(const Builder& builder, std::size_t step) : builder_(builder), step_(step) {}
  StepBuilder& add(Operation operation);

  const Builder& builder_;
  std::size_t step_;
};

/// One rank's view of a group of ranks. Views made from it write to the same schedule.
class Builder {
 public:
  /// What the views of one rank share.
  struct Draft {
    const Problem& problem;
    const Placement& placement;
    Layout layout;
    Schedule schedule{};
    const char* phase = nullptr;
  };
  Builder(Draft& draft, int rank);

  /// This rank's number in the group, and the group's size.
  int rank() const { return rank_; }
  int size() const { return size_; }
  /// The problem and placement always number the ranks as the caller does.
  const Problem& problem() const { return draft_->problem; }
  const Placement& placement() const { return draft_->placement; }

  /// In place, these overlap. Either is empty on a rank that has none.
  Range input() const { return draft_->layout.input; }
  Range output() const { return draft_->layout.output; }
  /// Fresh working memory.
  Range scratch(Count count) const;
  /// A writable copy of the input: the output where that is as long, else scratch. The copy is
  /// only made of those parts that cannot be read from the input itself.
  Range working_copy() const;
  /// Cuts a whole vector into one block per rank of the problem.
  Blocks blocks(Range whole) const { return problem().blocks(whole); }
  /// Cuts the input of an alltoall or alltoallv into a block for each rank, or its output.
  Blocks sent_blocks(Range whole) const;
  Blocks received_blocks(Range whole) const;
  /// The elements in a segment of `bytes`: at least one, and no limit for 0.
  Count segment_count(Count bytes) const;

  StepBuilder step() const;
  void copy(Range to, Range from) const { step().copy(to, from); }
  /// Names the steps that follow. `name` must be a string literal.
  void phase(const char* name) const { draft_->phase = name; }

  /// A view of `size` ranks in which this one is `rank`. `member` maps the new numbers to this
  /// view's, and must own what it captures.
  Builder group(int size, int rank, std::function<int(int)> member) const;
  /// A view in which the problem's root is rank 0: rank v is the caller's (v + root) mod size.
  Builder from_root() const;

  /// Writes the reverse of what `pattern` writes: the steps run last to first, data flows the
  /// other way, and what was combined is duplicated. This turns a gather into a scatter, a reduce
  /// into a bcast and a reduce-scatter into an allgather.
  void backwards(const std::function<void()>& pattern) const;
  /// Merges step k of every lane into one step. Both ends of a message must write it in the same
  /// lane and the same step of it; an empty step waits a turn.
  void concurrently(int lanes, const std::function<void(int lane)>& pattern) const;

 private:
  friend class StepBuilder;
  int callers_rank(int rank) const;
  std::vector<Step> record(const std::function<void()>& pattern) const;

  Draft* draft_;
  int rank_;
  int size_;
  std::function<int(int)> to_callers_rank_;  // empty for the caller's own numbering
};

/// The order that keeps the lower rank's operand on the left.
inline Order by_rank(const Builder& b, int peer) {
  return peer < b.rank() ? Order::received_first : Order::own_first;
}

/// `value` modulo `size`, never negative.
constexpr int wrap(Count value, int size) {
  return static_cast<int>((value % size + size) % size);
}

}  // namespace collscope
