#include <algorithm>
#include <limits>
#include <stdexcept>

#include <collscope/builder.hpp>
#include <fmt/format.h>

namespace collscope {
namespace {

using Kind = Operation::Kind;

void require_equal_lengths(const Range& a, const Range& b) {
  if (a.count != b.count) {
    throw std::logic_error(fmt::format("{} and {} differ in length", describe(a), describe(b)));
  }
}

// Appends the operations through which data flows the other way.
void append_reverse(const Operation& forward, std::vector<Operation>& reverse) {
  const auto transfer = [&](Kind kind, Address to, Address from) {
    reverse.push_back(
        {.kind = kind, .peer = forward.peer, .count = forward.count, .to = to, .from = from});
  };
  const auto copy_back = [&](Address operand) {
    if (operand == forward.to) return;
    reverse.push_back(
        {.kind = Kind::copy, .count = forward.count, .to = operand, .from = forward.to});
  };
  switch (forward.kind) {
    case Kind::send:
      return transfer(Kind::recv, forward.from, {});
    case Kind::recv:
    case Kind::recv_reduce:
      return transfer(Kind::send, {}, forward.to);
    case Kind::signal:
      return transfer(Kind::await, {}, {});
    case Kind::await:
      return transfer(Kind::signal, {}, {});
    case Kind::reduce:
      copy_back(forward.right);
      [[fallthrough]];
    case Kind::copy:
      return copy_back(forward.from);
  }
}

}  // namespace

StepBuilder& StepBuilder::add(Operation operation) {
  const bool carries_data = operation.reads() || operation.writes();
  if (carries_data && operation.count == 0) return *this;
  if (operation.is_transfer()) operation.peer = builder_.callers_rank(operation.peer);
  builder_.draft_->schedule.steps.at(step_).operations.push_back(operation);
  return *this;
}

StepBuilder& StepBuilder::send(int peer, Range from) {
  return add({.kind = Kind::send, .peer = peer, .count = from.count, .from = Address::of(from)});
}

StepBuilder& StepBuilder::recv(int peer, Range to) {
  return add({.kind = Kind::recv, .peer = peer, .count = to.count, .to = Address::of(to)});
}

StepBuilder& StepBuilder::recv_reduce(int peer, Range own, Order order) {
  return add({Kind::recv_reduce, order, peer, own.count, Address::of(own), Address::of(own)});
}

StepBuilder& StepBuilder::signal(int peer) {
  return add({.kind = Kind::signal, .peer = peer});
}

StepBuilder& StepBuilder::await(int peer) {
  return add({.kind = Kind::await, .peer = peer});
}

StepBuilder& StepBuilder::reduce(Range to, Range left, Range right) {
  require_equal_lengths(to, left);
  require_equal_lengths(to, right);
  return add({.kind = Kind::reduce,
              .count = to.count,
              .to = Address::of(to),
              .from = Address::of(left),
              .right = Address::of(right)});
}

StepBuilder& StepBuilder::copy(Range to, Range from) {
  require_equal_lengths(to, from);
  if (to == from) return *this;
  return add(
      {.kind = Kind::copy, .count = to.count, .to = Address::of(to), .from = Address::of(from)});
}

Builder::Builder(Draft& draft, int rank)
    : draft_(&draft), rank_(rank), size_(draft.problem.ranks) {}

Range Builder::scratch(Count count) const {
  const Range fresh{Buffer::scratch, draft_->schedule.scratch_count, count};
  draft_->schedule.scratch_count += count;
  return fresh;
}

Range Builder::working_copy() const {
  if (input().buffer == Buffer::output) return input();
  const Range work = output().count == input().count ? output() : scratch(input().count);
  copy(work, input());
  return work;
}

Blocks Builder::sent_blocks(Range whole) const {
  return collscope::sent_blocks(problem(), callers_rank(rank_), whole);
}

Blocks Builder::received_blocks(Range whole) const {
  return collscope::received_blocks(problem(), callers_rank(rank_), whole);
}

Count Builder::segment_count(Count bytes) const {
  if (bytes == 0) return std::numeric_limits<Count>::max() / 2;
  return std::max<Count>(1, bytes / problem().element_bytes);
}

StepBuilder Builder::step() const {
  std::vector<Step>& steps = draft_->schedule.steps;
  steps.push_back({{}, draft_->phase});
  return {*this, steps.size() - 1};
}

Builder Builder::group(int size, int rank, std::function<int(int)> member) const {
  Builder view = *this;
  view.size_ = size;
  view.rank_ = rank;
  view.to_callers_rank_ = [parent = *this, member = std::move(member)](int inner) {
    return parent.callers_rank(member(inner));
  };
  return view;
}

Builder Builder::from_root() const {
  const int root = problem().root;
  return group(size_, wrap(rank_ - root, size_),
               [root, size = size_](int rank) { return (rank + root) % size; });
}

int Builder::callers_rank(int rank) const {
  if (rank < 0 || rank >= size_) {
    throw std::logic_error(fmt::format("peer {} is outside a group of {} ranks", rank, size_));
  }
  return to_callers_rank_ ? to_callers_rank_(rank) : rank;
}

std::vector<Step> Builder::record(const std::function<void()>& pattern) const {
  std::vector<Step> recorded;
  std::swap(recorded, draft_->schedule.steps);
  pattern();
  std::swap(recorded, draft_->schedule.steps);
  return recorded;
}

void Builder::backwards(const std::function<void()>& pattern) const {
  const std::vector<Step> forward = record(pattern);
  for (auto step = forward.rbegin(); step != forward.rend(); ++step) {
    // Local work followed the transfers, so in reverse it needs a step of its own before them.
    Step local{{}, step->phase};
    Step transfers{{}, step->phase};
    for (auto op = step->operations.rbegin(); op != step->operations.rend(); ++op) {
      append_reverse(*op, op->is_transfer() ? transfers.operations : local.operations);
    }
    if (!local.operations.empty()) draft_->schedule.steps.push_back(std::move(local));
    draft_->schedule.steps.push_back(std::move(transfers));
  }
}

void Builder::concurrently(int lanes, const std::function<void(int)>& pattern) const {
  std::vector<Step>& steps = draft_->schedule.steps;
  const std::size_t first = steps.size();
  for (int lane = 0; lane < lanes; ++lane) {
    std::size_t next = first;
    for (const Step& step : record([&] { pattern(lane); })) {
      if (next == steps.size()) steps.push_back({{}, step.phase});
      std::vector<Operation>& merged = steps[next++].operations;
      merged.insert(merged.end(), step.operations.begin(), step.operations.end());
    }
  }
}

}  // namespace collscope
