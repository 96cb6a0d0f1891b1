// Finds the dips in a series of windows of equal work, in memory that does not grow with it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace collscope::measure {

/// Keeps at most `capacity` of a series' items, evenly spread over all of it.
template <class Item>
class Thinned {
 public:
  explicit Thinned(std::size_t capacity) : capacity_(capacity) {}
  const std::vector<Item>& items() const { return items_; }

  void add(Item item) {
    if (seen_++ % stride_ != 0) return;
    items_.push_back(std::move(item));
    if (items_.size() < capacity_) return;
    for (std::size_t i = 1; 2 * i < capacity_; ++i) items_[i] = std::move(items_[2 * i]);
    items_.resize((capacity_ + 1) / 2);
    stride_ *= 2;
  }

 private:
  std::size_t capacity_;
  std::vector<Item> items_;
  std::int64_t seen_ = 0;
  std::int64_t stride_ = 1;
};

struct SoakWindow {
  std::int64_t start_ms = 0;
  /// These two are the same on every rank: its whole length, and the sum of its samples.
  double length_ns = 0;
  double calls_ns = 0;
  /// These two are one rank's.
  double own_calls_ns = 0;
  double off_cpu_ns = 0;
};

/// Consecutive slow windows.
struct SlowStretch {
  /// The sums of their figures, and of the usual ones.
  SoakWindow total{};
  SoakWindow usual{};

  double slowdown() const;
};

class DipDetector {
 public:
  /// A window is slow if it takes this many times as long as usual, as a whole or in its calls.
  static constexpr double dip_factor = 1.5;

  /// Returns the stretches to report: each as it begins, whenever its length has doubled, and as it
  /// ends. A later report with the same start replaces an earlier one.
  std::vector<SlowStretch> add(const SoakWindow& window);
  std::vector<SlowStretch> finish();

 private:
  void judge(const SoakWindow& window, std::vector<SlowStretch>& reports);
  void judge_first_windows(std::vector<SlowStretch>& reports);
  void close(std::vector<SlowStretch>& reports);

  // They wait until there are enough to tell what is usual.
  std::vector<SoakWindow> first_windows_;
  std::optional<SoakWindow> usual_;
  Thinned<SoakWindow> ordinary_{256};
  std::optional<SlowStretch> open_;
  double reported_ns_ = 0;
};

}  // namespace collscope::measure
