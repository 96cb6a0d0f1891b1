#include "schedule/overlap.hpp"

#include <algorithm>
#include <set>

#include "schedule/lowering.hpp"

namespace collscope {
namespace {

bool writes_under(const Operation& writer, const Operation& other) {
  if (!writer.writes()) return false;
  const Range target = writer.target();
  return (other.writes() && target.overlaps(other.target())) ||
         (other.reads() && target.overlaps(other.source())) ||
         (other.kind == Operation::Kind::reduce && target.overlaps(other.right.range(other.count)));
}

bool is_hazard(const Operation& a, const Operation& b) {
  return writes_under(a, b) || writes_under(b, a);
}

// An empty message only synchronises, so its dependencies cannot be read from its range.
bool is_fence(const Step& step) {
  return std::ranges::any_of(step.operations,
                             [](const Operation& op) { return op.is_transfer() && op.count == 0; });
}

// Neighbouring steps stage in different memory, or no receive could start early.
std::vector<OverlappedStep> lower_in_turns(const Schedule& schedule) {
  Schedule shifted{{}, schedule.scratch_count};
  for (const Step& step : schedule.steps) {
    shifted.scratch_count = std::max(shifted.scratch_count, scratch_extent(lower(step, schedule)));
  }
  std::vector<OverlappedStep> steps;
  steps.reserve(schedule.steps.size() + 1);
  for (const Step& step : schedule.steps)
    steps.push_back({lower(step, steps.size() % 2 == 0 ? schedule : shifted), {}});
  steps.emplace_back();
  return steps;
}

class Overlapper {
 public:
  explicit Overlapper(const Schedule& schedule) : steps_(lower_in_turns(schedule)) {}

  std::vector<OverlappedStep> run() {
    std::vector<bool> is_started;
    for (; step_ < steps_.size(); ++step_) {
      const std::vector<Operation>& operations = steps_[step_].lowered.operations;
      const bool is_last = step_ + 1 == steps_.size();
      const bool fences = is_fence(steps_[step_].lowered);
      is_started.resize(operations.size());
      // At most three steps' transfers are under way, which bounds the library's queues.
      await_if([&](const Flight& it) { return is_last || fences || it.step + 1 < step_; });
      for (std::size_t i = 0; i < operations.size(); ++i) {
        if (!operations[i].is_transfer() || is_started[i]) continue;
        await_if(
            [&](const Flight& it) { return it.step < step_ && is_hazard(it.op, operations[i]); });
        start(operations[i], step_);
      }
      is_started = is_last || fences ? std::vector<bool>{} : start_early();
      await_if([&](const Flight& it) { return fences || disturbs_local_work(it.op); });
    }
    return std::move(steps_);
  }

 private:
  struct Flight {
    Operation op;
    std::size_t step;
    int number;
  };

  void start(const Operation& op, std::size_t step) {
    flights_.push_back({op, step, started_++});
    steps_[step_].events.push_back({op});
  }

  template <class Test>
  void await_if(Test test) {
    std::erase_if(flights_, [&](const Flight& flight) {
      if (!test(flight)) return false;
      steps_[step_].events.push_back({std::nullopt, flight.number});
      return true;
    });
  }

  bool disturbs_local_work(const Operation& transfer) const {
    return std::ranges::any_of(steps_[step_].lowered.operations, [&](const Operation& op) {
      return !op.is_transfer() && is_hazard(op, transfer);
    });
  }

  // Returns which of the next step's operations it has started.
  std::vector<bool> start_early() {
    const Step& next = steps_[step_ + 1].lowered;
    std::vector<bool> is_started(next.operations.size());
    if (is_fence(next)) return is_started;
    std::set<std::pair<int, bool>> held_up;
    for (std::size_t i = 0; i < next.operations.size() && next.operations[i].is_transfer(); ++i) {
      const Operation& op = next.operations[i];
      is_started[i] =
          !held_up.contains({op.peer, op.is_outgoing()}) && !disturbs_local_work(op) &&
          std::ranges::none_of(flights_, [&](const Flight& it) { return is_hazard(it.op, op); });
      if (is_started[i]) {
        start(op, step_ + 1);
      } else {
        held_up.emplace(op.peer, op.is_outgoing());
      }
    }
    return is_started;
  }

  std::vector<OverlappedStep> steps_;
  std::size_t step_ = 0;
  std::vector<Flight> flights_;
  int started_ = 0;
};

}  // namespace

std::vector<OverlappedStep> overlap(const Schedule& schedule) {
  return Overlapper(schedule).run();
}

}  // namespace collscope
