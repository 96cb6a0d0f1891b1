#include "simgrid/simulated_team.hpp"

#include <algorithm>
#include <cmath>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>

namespace collscope::simulation {

void SimulatedTeam::barrier() {
  if (++meeting_.arrived == size()) {
    meeting_.arrived = 0;
    meeting_.complete = std::exchange(meeting_.filling, {});
  }
  meeting_.barrier->wait();
}

void SimulatedTeam::max(std::span<std::int64_t> values) {
  std::vector<std::int64_t>& most = meeting_.filling.values;
  if (most.empty()) most.assign(values.begin(), values.end());
  for (std::size_t i = 0; i < values.size(); ++i) most[i] = std::max(most[i], values[i]);
  barrier();
  std::ranges::copy(meeting_.complete.values, values.begin());
}

std::string SimulatedTeam::broadcast(std::string text, int root) {
  if (rank() == root) meeting_.filling.texts = {std::move(text)};
  barrier();
  return meeting_.complete.texts.front();
}

std::vector<std::string> SimulatedTeam::gather(const std::string& text) {
  meeting_.filling.texts.resize(size());
  meeting_.filling.texts[rank()] = text;
  barrier();
  return rank() == 0 ? std::move(meeting_.complete.texts) : std::vector<std::string>{};
}

std::int64_t SimulatedTeam::now_ns() const {
  return std::llround(simgrid::s4u::Engine::get_clock() * 1e9);
}

void SimulatedTeam::wait_until(std::int64_t time_ns) {
  const std::int64_t left_ns = time_ns - now_ns();
  if (left_ns > 0) simgrid::s4u::this_actor::sleep_for(static_cast<double>(left_ns) * 1e-9);
}

}  // namespace collscope::simulation
