#include "shm/stager.hpp"

#include <algorithm>
#include <bit>

#include "measure/clock.hpp"

namespace collscope::shm {
namespace {

constexpr unsigned copies_between_timings = 8;
constexpr unsigned copies_between_trials = 32;
// Streaming also sends the reader to memory, which the writer's clock does not show.
constexpr double least_gain = 1.8;

void copy_in_way(bool streams, std::byte* to, const std::byte* from, Count bytes) {
  if (!streams) return cpu::copy_to_shared(to, from, bytes);
  cpu::stream_copy(to, from, bytes);
  cpu::finish_streaming();
}

}  // namespace

void Stager::copy_long(std::byte* to, const std::byte* from, Count bytes) {
  const auto doublings = std::bit_width(static_cast<std::uint64_t>(bytes / least_bytes)) - 1;
  SizeClass& own = classes_[std::min<std::size_t>(doublings, classes_.size() - 1)];
  if (++own.copies % copies_between_timings != 0) return copy_in_way(own.streams, to, from, bytes);
  // Streaming is tried once early, and then seldom unless it is in use.
  const unsigned between_trials = own.streams ? copies_between_trials : 16 * copies_between_trials;
  const bool streams = own.streams != (own.copies % between_trials == 2 * copies_between_timings);
  const std::int64_t start_ns = measure::now_ns();
  copy_in_way(streams, to, from, bytes);
  cpu::await_stores();
  Rates& rates = streams ? own.streamed : own.ordinary;
  rates.latest = {static_cast<double>(measure::now_ns() - start_ns) / static_cast<double>(bytes),
                  rates.latest[0]};
  own.streams = own.streamed.best() * least_gain < own.ordinary.best();
}

}  // namespace collscope::shm
