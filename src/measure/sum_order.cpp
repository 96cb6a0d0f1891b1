#include "measure/sum_order.hpp"

#include <algorithm>
#include <bit>

namespace collscope::measure {
namespace {

template <class Real>
std::vector<SumProbe> probe_with(Team& team, const Workspace& workspace,
                                 const std::function<void()>& run) {
  constexpr Real large = 1e30F;
  const Call& call = workspace.call();
  const int last = call.ranks - 1;
  const Layout layout = layout_of(call.problem(), team.rank());
  const auto start_of = [&](const Range& range) {
    return reinterpret_cast<Real*>(workspace.buffers().start_of(range.buffer)) + range.offset;
  };
  std::vector<SumProbe> probes{{0, 1},           {1, 2},   {2, 3}, {0, last / 2 + 1},
                               {last - 1, last}, {0, last}};
  for (auto& [first, second, subtree_ranks] : probes) {
    const Real own = team.rank() == first ? large : team.rank() == second ? -large : 1;
    std::fill_n(start_of(layout.input), call.count, own);
    run();
    const std::array<Count, 3> elements{0, call.count / 2, call.count - 1};
    for (std::size_t i = 0; i < elements.size() && team.rank() == call.root; ++i) {
      const Real outside = start_of(layout.output)[elements.at(i)];
      const bool is_a_count = outside >= 0 && outside < static_cast<Real>(call.ranks);
      subtree_ranks.at(i) = is_a_count ? call.ranks - static_cast<std::int64_t>(outside) : 0;
    }
    team.max(subtree_ranks);
  }
  return probes;
}

// The smallest aligned block of a power of two of positions that holds both, as [begin, end).
std::pair<int, int> common_block(int a, int b) {
  const int width = 1 << std::bit_width(static_cast<unsigned>(a ^ b));
  return {a / width * width, a / width * width + width};
}

int in_butterfly(const SumProbe& probe, int ranks) {
  const int pairs = ranks - static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks)));
  const auto position = [&](int rank) { return rank < 2 * pairs ? rank / 2 : rank - pairs; };
  const auto [begin, end] = common_block(position(probe.first), position(probe.second));
  return end + std::min(end, pairs) - begin - std::min(begin, pairs);
}

int in_binomial_tree(const SumProbe& probe, int ranks, int root) {
  const auto [begin, end] =
      common_block((probe.first - root + ranks) % ranks, (probe.second - root + ranks) % ranks);
  return std::min(end, ranks) - begin;
}

bool is_chain(const std::vector<SumProbe>& probes, std::size_t element, int ranks) {
  for (int start = 0; start < ranks; ++start) {
    for (const int direction : {1, -1}) {
      const auto position = [&](int rank) { return (direction * (rank - start) + ranks) % ranks; };
      const auto fits = [&](const SumProbe& it) {
        return it.subtree_ranks.at(element) ==
               std::max(position(it.first), position(it.second)) + 1;
      };
      if (std::ranges::all_of(probes, fits)) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<SumProbe> probe_sum_order(Team& team, const Workspace& workspace,
                                      const std::function<void()>& run) {
  return workspace.call().datatype == Datatype::float32 ? probe_with<float>(team, workspace, run)
                                                        : probe_with<double>(team, workspace, run);
}

bool follows(SumOrder order, const std::vector<SumProbe>& probes, const Call& call) {
  if (order == SumOrder::unknown || probes.empty()) return false;
  if (order == SumOrder::chain) {
    return std::ranges::all_of(std::array{0U, 1U, 2U}, [&](unsigned element) {
      return is_chain(probes, element, call.ranks);
    });
  }
  return std::ranges::all_of(probes, [&](const SumProbe& it) {
    const int expected = order == SumOrder::butterfly ? in_butterfly(it, call.ranks)
                                                      : in_binomial_tree(it, call.ranks, call.root);
    return std::ranges::count(it.subtree_ranks, expected) == std::ssize(it.subtree_ranks);
  });
}

}  // namespace collscope::measure
