// The harness's own communication. It never uses the collectives under test, so forcing or
// breaking one of them does not change the instrument. Calls are collective unless they name a
// peer, or read the clock.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace collscope::measure {

class Team {
 public:
  virtual ~Team() = default;
  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual void barrier() = 0;
  /// Replaces each value by its maximum over all ranks.
  virtual void max(std::span<std::int64_t> values) = 0;
  virtual std::string broadcast(std::string text, int root) = 0;
  /// Every rank's text on rank 0; nothing on the others.
  virtual std::vector<std::string> gather(const std::string& text) = 0;

  /// Both ends give the same length.
  virtual void send(std::span<const std::int64_t> values, int to) = 0;
  virtual void receive(std::span<std::int64_t> values, int from) = 0;

  /// The receiver need not know the length.
  virtual void send_text(const std::string& text, int to);
  virtual std::string receive_text(int from);

  /// This rank's own clock.
  virtual std::int64_t now_ns() const;
  virtual void wait_until(std::int64_t time_ns);
  /// In a simulation all ranks have one clock, leave a barrier at one instant, and repeat exactly.
  virtual bool is_simulated() const { return false; }

  /// Replaces each value, none of which is negative, by its sum over all ranks.
  void sum(std::span<std::int64_t> values);
  /// Whether `holds` is true on any rank.
  bool any(bool holds);
  /// Returns, on every rank, the error message of the lowest rank that has one.
  std::optional<std::string> first_complaint(const std::optional<std::string>& own);
};

}  // namespace collscope::measure
