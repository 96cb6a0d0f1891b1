// Everything that can be measured. The timing loop knows only this interface.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include <collscope/case.hpp>
#include <collscope/tracer.hpp>

namespace collscope {

class MemorySpace;

/// The start of each buffer of a rank's Layout, and working memory.
struct Buffers {
  const std::byte* input = nullptr;
  std::byte* output = nullptr;
  std::byte* scratch = nullptr;

  /// For code that treats the three alike. It must still not write the input.
  std::byte* start_of(Buffer buffer) const {
    return buffer == Buffer::input    ? const_cast<std::byte*>(input)
           : buffer == Buffer::output ? output
                                      : scratch;
  }
};

/// One call, ready to repeat.
class Prepared {
 public:
  virtual ~Prepared() = default;
  /// How much `Buffers::scratch` must hold. Its content does not last between calls.
  virtual Count scratch_bytes() const { return 0; }
  /// Collective. Allocates nothing; throws if the call fails.
  virtual void run(const Buffers& buffers) = 0;
  /// For a persistent call, and one with a `space` of its own: collective, and before the first
  /// call. All calls then get these buffers.
  virtual void bind(const Buffers& /*buffers*/) {}
  /// The call in three parts, between which the caller computes. `test` only lets it make progress.
  virtual void start(const Buffers& buffers) { run(buffers); }
  virtual void test() {}
  virtual void wait() {}
  /// For `batch` sync.
  virtual void run_batch(const Buffers& buffers, int calls) {
    for (int call = 0; call < calls; ++call) run(buffers);
  }
  /// False on a rank whose time is no part of a sample: the target of a one-sided operation.
  virtual bool is_timed() const { return true; }
  /// How many elements beyond its place in the Layout the output lands, where a library's form in
  /// place is not MPI's.
  virtual Count output_shift() const { return 0; }
  /// The same call, for the pass that times phases. It enters its first region as it starts.
  virtual void run_traced(const Buffers& buffers, Tracer& tracer) {
    tracer.enter({});
    run(buffers);
  }
};

/// A call that is written in its three parts.
class SplitCall : public Prepared {
 public:
  void run(const Buffers& buffers) final {
    start(buffers);
    wait();
  }
  void start(const Buffers& buffers) override = 0;
};

/// A call that a device's clock times better than the processor's.
class SelfTimed : public Prepared {
 public:
  /// Makes `calls` calls back to back, waits for them, and returns their nanoseconds.
  virtual std::int64_t run_timed(const Buffers& buffers, int calls) = 0;
  void run(const Buffers& buffers) final { run_timed(buffers, 1); }
};

/// From `prepare`: only trying showed that the call cannot be served, and the case is skipped.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// From `run`: the call hung, and was given up.
class DeadlinePassed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Why a case cannot be served, or nothing if it can.
using Refusal = std::optional<std::string>;

class Implementation {
 public:
  virtual ~Implementation() = default;
  /// Gives the same answer on every rank, without communicating.
  virtual Refusal refuses(const Call& call) const = 0;
  /// Collective.
  virtual std::unique_ptr<Prepared> prepare(const Call& call) = 0;
  /// Called around each block of calls, outside the timing, for state that the whole process
  /// shares and that other candidates must not see.
  virtual void enter() {}
  virtual void leave() noexcept {}
  /// Where its buffers must lie; null for anywhere. Candidates take turns only within one space.
  virtual MemorySpace* space() const { return nullptr; }
  /// True where no library can put another algorithm in this one's place.
  virtual bool runs_as_named() const { return false; }
};

/// Holds an implementation between `enter` and `leave`.
class Engagement {
 public:
  explicit Engagement(Implementation& implementation) : implementation_(implementation) {
    implementation_.enter();
  }
  ~Engagement() { implementation_.leave(); }
  Engagement(const Engagement&) = delete;
  Engagement& operator=(const Engagement&) = delete;

 private:
  Implementation& implementation_;
};

}  // namespace collscope
