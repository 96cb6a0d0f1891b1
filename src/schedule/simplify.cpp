#include "schedule/simplify.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

namespace collscope {
namespace {

using Kind = Operation::Kind;

bool copies_input(const Operation& operation) {
  return operation.kind == Kind::copy && operation.from.buffer == Buffer::input &&
         operation.to.buffer != Buffer::input;
}

// Follows a schedule and knows which memory still holds nothing but a copy of the input.
class InputCopies {
 public:
  void note_copy(const Operation& copy) {
    note_write(copy.target());
    pieces(copy.to.buffer)[copy.to.offset] = {copy.count, copy.from.offset, needed_.size()};
    needed_.emplace_back();
  }

  // Where to read `range` from. A message cannot be stitched together, so a range that is only
  // partly one copy stays as it is and makes those parts needed.
  Address redirect(const Range& range) {
    Pieces& all = pieces(range.buffer);
    const auto first = first_touching(all, range.offset);
    if (first != all.end() && first->first <= range.offset &&
        range.end() <= first->first + first->second.count) {
      return {Buffer::input, first->second.input_offset + range.offset - first->first};
    }
    remove(range, true);
    return Address::of(range);
  }

  void note_write(const Range& range) { remove(range, false); }

  // For each copy in turn, the parts of its target that must really be written.
  std::vector<std::vector<Range>> finish() {
    for (const auto& [offset, piece] : pieces(Buffer::output)) {
      needed_[piece.copy].push_back({Buffer::output, offset, piece.count});
    }
    for (std::vector<Range>& parts : needed_) {
      std::ranges::sort(parts, {}, &Range::offset);
      parts = coalesce(parts);
    }
    return std::move(needed_);
  }

 private:
  struct Piece {
    Count count;
    Count input_offset;
    std::size_t copy;
  };
  using Pieces = std::map<Count, Piece>;

  Pieces& pieces(Buffer buffer) { return pieces_.at(static_cast<std::size_t>(buffer)); }

  static Pieces::iterator first_touching(Pieces& all, Count offset) {
    const auto after = all.upper_bound(offset);
    if (after == all.begin()) return after;
    const auto before = std::prev(after);
    return before->first + before->second.count > offset ? before : after;
  }

  void remove(const Range& range, bool is_needed) {
    Pieces& all = pieces(range.buffer);
    auto next = first_touching(all, range.offset);
    while (next != all.end() && next->first < range.end()) {
      const auto [start, piece] = *next;
      next = all.erase(next);
      const Count from = std::max(start, range.offset);
      const Count to = std::min(start + piece.count, range.end());
      if (is_needed) needed_[piece.copy].push_back({range.buffer, from, to - from});
      if (start < from) all[start] = {from - start, piece.input_offset, piece.copy};
      if (to < start + piece.count) {
        all[to] = {start + piece.count - to, piece.input_offset + to - start, piece.copy};
      }
    }
  }

  std::array<Pieces, 3> pieces_;
  std::vector<std::vector<Range>> needed_;
};

void redirect_reads(Step& step, InputCopies& copies) {
  // In the order of their effects: sends, receives, then the local work.
  for (Operation& op : step.operations) {
    if (op.kind == Kind::send) op.from = copies.redirect(op.source());
  }
  for (const Operation& op : step.operations) {
    if (op.kind == Kind::recv) copies.note_write(op.target());
  }
  for (Operation& op : step.operations) {
    if (!op.reads() || !op.writes()) continue;
    op.from = copies.redirect(op.source());
    if (op.kind == Kind::reduce) op.right = copies.redirect(op.right.range(op.count));
    if (copies_input(op)) {
      copies.note_copy(op);
    } else {
      copies.note_write(op.target());
    }
  }
}

void forward_input(Schedule& schedule) {
  InputCopies copies;
  for (Step& step : schedule.steps) redirect_reads(step, copies);
  const std::vector<std::vector<Range>> needed = copies.finish();
  auto parts = needed.begin();
  for (Step& step : schedule.steps) {
    if (std::ranges::none_of(step.operations, copies_input)) continue;
    std::vector<Operation> kept;
    for (const Operation& op : step.operations) {
      if (!copies_input(op)) {
        kept.push_back(op);
        continue;
      }
      for (const Range& part : *parts++) {
        kept.push_back({.kind = Kind::copy,
                        .count = part.count,
                        .to = Address::of(part),
                        .from = {Buffer::input, op.from.offset + part.offset - op.to.offset}});
      }
    }
    step.operations = std::move(kept);
  }
}

void forward_result(Schedule& schedule) {
  std::vector<Step>& steps = schedule.steps;
  if (steps.size() < 2 || steps.back().operations.size() != 1) return;
  const Operation copy = steps.back().operations.front();
  if (copy.kind != Kind::copy || copy.from.buffer != Buffer::scratch) return;
  std::vector<Operation>& before = steps[steps.size() - 2].operations;
  const auto last = std::ranges::find_if(before.rbegin(), before.rend(), &Operation::writes);
  if (last == before.rend() || last->kind != Kind::recv_reduce || last->target() != copy.source() ||
      last->source().overlaps(copy.target())) {
    return;
  }
  last->to = copy.to;
  steps.pop_back();
}

}  // namespace

void simplify(Schedule& schedule) {
  for (Step& step : schedule.steps) {
    if (!std::ranges::is_partitioned(step.operations, &Operation::is_transfer)) {
      std::stable_partition(step.operations.begin(), step.operations.end(),
                            std::mem_fn(&Operation::is_transfer));
    }
  }
  forward_input(schedule);
  std::erase_if(schedule.steps, [](const Step& step) { return step.operations.empty(); });
  forward_result(schedule);
}

}  // namespace collscope
