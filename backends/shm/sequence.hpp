// A call made of other calls and of copies.
#pragma once

#include <cstring>

#include <collscope/implementation.hpp>

#include "shm/waiter.hpp"

namespace collscope::shm {

/// Copies of ranges, in order.
class Copies final : public Prepared {
 public:
  explicit Copies(Count element_bytes) : element_bytes_(element_bytes) {}

  void add(Range to, Range from, Count count) {
    if (count == 0) return;
    if (!copies_.empty()) {
      auto& [last_to, last_from] = copies_.back();
      const auto follows = [](Range a, Range b) {
        return a.buffer == b.buffer && a.end() == b.offset;
      };
      if (follows(last_to, to) && follows(last_from, from)) {
        last_to.count = last_from.count += count;
        return;
      }
    }
    copies_.emplace_back(to.slice(0, count), from.slice(0, count));
  }

  void run(const Buffers& buffers) override {
    const auto at = [&](Range range) {
      return buffers.start_of(range.buffer) + range.offset * element_bytes_;
    };
    for (const auto& [to, from] : copies_)
      std::memmove(at(to), at(from), to.count * element_bytes_);
  }

 private:
  Count element_bytes_;
  std::vector<std::pair<Range, Range>> copies_;
};

/// Calls one after another, each on its own view of the buffers.
class Sequence final : public Prepared {
 public:
  explicit Sequence(Count element_bytes) : element_bytes_(element_bytes) {}

  /// Returns scratch that lasts from one stage to the next.
  Range reserve(Count count) {
    const Range range{Buffer::scratch, reserved_, count};
    reserved_ += (count + cache_line_bytes - 1) / cache_line_bytes * cache_line_bytes;
    return range;
  }

  void add(std::unique_ptr<Prepared> call, Region region, Range input, Range output) {
    stage_scratch_bytes_ = std::max(stage_scratch_bytes_, call->scratch_bytes());
    stages_.push_back({std::move(call), region, input, output});
  }

  Count scratch_bytes() const override { return reserved_ * element_bytes_ + stage_scratch_bytes_; }

  void run(const Buffers& buffers) override {
    for (const Stage& stage : stages_) run_stage(stage, buffers);
  }

  void run_traced(const Buffers& buffers, Tracer& tracer) override {
    for (const Stage& stage : stages_) {
      tracer.enter(stage.region);
      run_stage(stage, buffers);
    }
  }

 private:
  struct Stage {
    std::unique_ptr<Prepared> call;
    Region region;
    Range input;
    Range output;
  };

  // Copies address the whole buffers, and every other stage gets its own view of them.
  void run_stage(const Stage& stage, const Buffers& buffers) const {
    const auto at = [&](Range range) {
      return buffers.start_of(range.buffer) + range.offset * element_bytes_;
    };
    stage.call->run(
        stage.region.activity == Activity::copy
            ? buffers
            : Buffers{at(stage.input), at(stage.output), at({Buffer::scratch, reserved_})});
  }

  Count element_bytes_;
  Count reserved_ = 0;
  Count stage_scratch_bytes_ = 0;
  std::vector<Stage> stages_;
};

}  // namespace collscope::shm
