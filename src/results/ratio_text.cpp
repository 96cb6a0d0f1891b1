#include "results/ratio_text.hpp"

#include <fmt/format.h>

namespace collscope::results {
namespace {

// From here on, a ratio prints as 1.00.
constexpr double rounds_to_one = 0.995;

std::string turned_over(double ratio) {
  const double factor = 1 / ratio;
  return fmt::format("{:.{}f}", factor, factor < 1.995 ? 2 : factor < 99.95 ? 1 : 0);
}

std::string format_ratio(double ratio, const std::optional<stats::Interval>& interval,
                         const char* below, const char* above) {
  const bool is_below = ratio < rounds_to_one;
  std::string text =
      is_below ? fmt::format("{}x {}", turned_over(ratio), below) : fmt::format("{:.2f}x", ratio);
  if (!interval) return text;
  const auto [low, high] = *interval;
  if (low >= rounds_to_one) return fmt::format("{} ({:.2f} - {:.2f})", text, low, high);
  if (is_below && high <= 1 / rounds_to_one) {
    return fmt::format("{} ({} - {})", text, turned_over(high), turned_over(low));
  }
  return fmt::format("{} ({} {} - {:.2f} {})", text, turned_over(low), below, high, above);
}

}  // namespace

std::string format_speedup(double speedup, const std::optional<stats::Interval>& interval) {
  return format_ratio(speedup, interval, "slower", "faster");
}

std::string format_slowdown(double slowdown, const std::optional<stats::Interval>& interval) {
  return format_ratio(slowdown, interval, "faster", "slower");
}

}  // namespace collscope::results
