#include "measure/team.hpp"

#include <cstring>
#include <thread>

#include "measure/clock.hpp"

namespace collscope::measure {

void Team::send_text(const std::string& text, int to) {
  const std::int64_t length = std::ssize(text);
  send({&length, 1}, to);
  std::vector<std::int64_t> words(length / sizeof(std::int64_t) + 1);
  std::memcpy(words.data(), text.data(), length);
  send(words, to);
}

std::string Team::receive_text(int from) {
  std::int64_t length = 0;
  receive({&length, 1}, from);
  std::vector<std::int64_t> words(length / sizeof(std::int64_t) + 1);
  receive(words, from);
  return {reinterpret_cast<const char*>(words.data()), static_cast<std::size_t>(length)};
}

std::int64_t Team::now_ns() const {
  return measure::now_ns();
}

// Sleeping wakes up too late. Yielding lets ranks that share a core arrive.
void Team::wait_until(std::int64_t time_ns) {
  constexpr std::int64_t spin_ns = 20'000;
  for (std::int64_t left_ns = 0; (left_ns = time_ns - now_ns()) > 0;) {
    if (left_ns > spin_ns) std::this_thread::yield();
  }
}

// A binomial tree gives rank 0 the sums, and no other rank's partial sum exceeds them.
void Team::sum(std::span<std::int64_t> values) {
  std::vector<std::int64_t> theirs(values.size());
  for (int distance = 1; distance < size(); distance *= 2) {
    if (rank() % (2 * distance) != 0) {
      send(values, rank() - distance);
      break;
    }
    if (rank() + distance >= size()) continue;
    receive(theirs, rank() + distance);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += theirs[i];
  }
  max(values);
}

bool Team::any(bool holds) {
  std::int64_t value = holds ? 1 : 0;
  max({&value, 1});
  return value != 0;
}

std::optional<std::string> Team::first_complaint(const std::optional<std::string>& own) {
  std::int64_t negated = own ? -rank() : -size();
  max({&negated, 1});
  if (negated == -size()) return std::nullopt;
  return broadcast(own.value_or(""), static_cast<int>(-negated));
}

}  // namespace collscope::measure
