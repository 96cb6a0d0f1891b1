#include "measure/link_probe.hpp"

#include <algorithm>

#include "measure/guarded_buffer.hpp"

namespace collscope::measure {
namespace {

// Returns the quickest of several ping-pongs, since a lower bound must hold for the fastest call.
double one_way_ns(Team& team, int partner, std::span<std::int64_t> out, std::span<std::int64_t> in,
                  int repeats) {
  std::vector<double> times_ns;
  for (int i = 0; i < (team.is_simulated() ? 1 : repeats); ++i) {
    const std::int64_t start_ns = team.now_ns();
    if (team.rank() == 0) team.send(out, partner);
    team.receive(in, partner);
    if (team.rank() != 0) team.send(out, partner);
    times_ns.push_back(static_cast<double>(team.now_ns() - start_ns) / 2);
  }
  return std::ranges::min(times_ns);
}

// The bandwidth is the best of several sizes, in buffers like those of the cases.
LinkSpeed probe_link(Team& team, int peer) {
  team.barrier();
  if (team.rank() != 0 && team.rank() != peer) return {};
  constexpr std::size_t most_words = 1 << 19;
  const GuardedBuffer buffer(2 * most_words * sizeof(std::int64_t), host_memory());
  auto* out = reinterpret_cast<std::int64_t*>(buffer.data());
  std::fill_n(out, 2 * most_words, 1);
  const auto time_of = [&](std::size_t words, int repeats) {
    return one_way_ns(team, peer - team.rank(), {out, words}, {out + most_words, words}, repeats);
  };
  LinkSpeed speed{time_of(1, 101)};
  for (std::size_t words = most_words / 64; words <= most_words; words *= 4) {
    const double time_ns = time_of(words, 10);
    speed.bytes_per_ns =
        std::max(speed.bytes_per_ns, static_cast<double>(words * sizeof(std::int64_t)) /
                                         std::max({time_ns - speed.latency_ns, time_ns / 2, 1.0}));
  }
  return speed;
}

}  // namespace

Links probe_links(Team& team, const Placement& placement) {
  Links links;
  if (placement.members(0).size() > 1) {
    links.within_node = probe_link(team, placement.members(0)[1]);
  }
  if (placement.nodes() > 1) links.between_nodes = probe_link(team, placement.members(1)[0]);
  team.barrier();
  return links;
}

}  // namespace collscope::measure
