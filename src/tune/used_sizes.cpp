#include "tune/used_sizes.hpp"

#include <algorithm>
#include <cmath>

namespace collscope::tune {
namespace {

constexpr double dropped_share = 0.01;
// A size with this share of its collective's time is measured itself.
constexpr double major_share = 0.1;
// Sizes that are further apart than this factor belong to different clusters.
constexpr Count gap_factor = 8;
// Calls below this size take the same time.
constexpr Count least_bytes = 64;
// Sizes this close are stored as the smallest of them, which bounds the manifest.
constexpr double same_size_octaves = 1.0 / 16;

double octaves_between(Count a, Count b) {
  return std::abs(std::log2(static_cast<double>(std::max<Count>(a, 1)) /
                            static_cast<double>(std::max<Count>(b, 1))));
}

bool is_gap(Count below, Count above) {
  return above > gap_factor * std::max(below, least_bytes);
}

// If the tuning is for other rank counts than the workload's, the sizes of all its groups count.
std::map<Count, double> shares_for(const rules::Series& series,
                                   const std::vector<UsedSizes>& used) {
  std::map<Count, double> own;
  std::map<Count, double> all;
  for (const UsedSizes& it : used) {
    if (it.function != rules::function_name(series)) continue;
    for (const auto& [bytes, share] : it.shares) {
      all[bytes] += share;
      if (it.ranks == series.ranks) own[bytes] += share;
    }
  }
  return own.empty() ? all : own;
}

}  // namespace

std::vector<workload::Demand> drop_minor_sizes(std::vector<workload::Demand>& demands) {
  std::vector<workload::Demand> ends = demands;
  // Sizes count by octaves, so that a call whose size keeps changing is not dropped piece by piece.
  std::map<std::pair<workload::Demand*, int>, double> by_octave;
  const auto octave_of = [](Count bytes) {
    return static_cast<int>(octaves_between(std::max(bytes, least_bytes), 1));
  };
  double allowance_ns = 0;
  for (workload::Demand& demand : demands) {
    for (const auto& [bytes, ns] : demand.ns_by_bytes) {
      by_octave[{&demand, octave_of(bytes)}] += ns;
      allowance_ns += dropped_share * ns;
    }
  }
  std::multimap<double, std::pair<workload::Demand*, int>> by_time;
  for (const auto& [place, ns] : by_octave) by_time.emplace(ns, place);
  for (const auto& [ns, place] : by_time) {
    if ((allowance_ns -= ns) <= 0) break;
    std::erase_if(place.first->ns_by_bytes, [&, octave = place.second](const auto& it) {
      return octave_of(it.first) == octave;
    });
  }
  for (std::size_t i = 0; i < demands.size(); ++i) {
    std::map<Count, double>& kept = demands[i].ns_by_bytes;
    std::map<Count, double>& all = ends[i].ns_by_bytes;
    // One rule serves all sizes of such a collective, so it must not lose at any.
    if (has_private_counts(demands[i].call.collective) && !kept.empty()) kept = all;
    if (all.size() > 1) all.erase(0);
    all = {*all.begin(), *all.rbegin()};
    std::erase_if(all, [&](const auto& it) { return kept.contains(it.first); });
  }
  for (auto* each : {&demands, &ends})
    std::erase_if(*each, [](const workload::Demand& it) { return it.ns_by_bytes.empty(); });
  return ends;
}

std::vector<Count> sizes_to_measure(const workload::Demand& demand) {
  const std::map<Count, double>& used = demand.ns_by_bytes;
  double total_ns = 0;
  for (const auto& [bytes, ns] : used) total_ns += ns;
  const Count unit = Count{size_bytes(demand.call.datatype)} *
                     (has_blocks(demand.call.collective) ? demand.call.ranks : 1);
  std::vector<Count> sizes;
  for (auto it = used.upper_bound(0); it != used.end(); ++it) {
    const auto [bytes, ns] = *it;
    const auto next = std::next(it);
    if (next == used.end() || is_gap(bytes, next->first)) {
      // A case's size is rounded down, and the rule has to reach the call.
      if (sizes.empty() || is_gap(sizes.back(), bytes)) sizes.push_back(bytes);
      sizes.push_back((bytes + unit - 1) / unit * unit);
    } else if (sizes.empty() || ns >= major_share * total_ns ||
               next->first > 4 * std::max(sizes.back(), least_bytes)) {
      sizes.push_back(bytes);
    }
  }
  return sizes.empty() ? std::vector<Count>{0} : sizes;
}

std::vector<UsedSizes> used_sizes_of(const std::vector<workload::Demand>& demands) {
  double total_ns = 0;
  for (const workload::Demand& demand : demands) {
    for (const auto& [bytes, ns] : demand.ns_by_bytes) total_ns += ns;
  }
  std::vector<UsedSizes> all;
  for (const auto& [call, nodes, ns_by_bytes] : demands) {
    UsedSizes& used =
        all.emplace_back(UsedSizes{rules::function_name(call.collective, call.mode), call.ranks});
    for (const auto& [bytes, ns] : ns_by_bytes) {
      if (used.shares.empty() ||
          octaves_between(used.shares.back().first, bytes) > same_size_octaves)
        used.shares.emplace_back(bytes, 0);
      used.shares.back().second += ns / total_ns;
    }
  }
  return all;
}

void weigh_points(SearchSpace& space, const std::vector<UsedSizes>& used) {
  if (used.empty()) return;
  for (std::size_t p = 0; p < space.points.size(); ++p) {
    space.points[p].time_share = 0;
    space.points[p].follows_gap = p > 0 && is_gap(space.points[p - 1].bytes, space.points[p].bytes);
  }
  for (const auto& [bytes, share] : shares_for(space.series, used)) {
    const auto distance = [size = bytes](const SizePoint& it) {
      return octaves_between(it.bytes, size);
    };
    std::ranges::min_element(space.points, {}, distance)->time_share.value() += share;
  }
}

std::optional<Count> used_size_near(const SearchSpace& space, Count bytes,
                                    const std::vector<UsedSizes>& used) {
  const auto above = std::ranges::upper_bound(space.points, bytes, {}, &SizePoint::bytes);
  std::optional<Count> nearest;
  for (const auto& [size, share] : shares_for(space.series, used)) {
    const Count whole = size / space.unit_bytes * space.unit_bytes;
    if (whole <= (above - 1)->bytes || whole >= above->bytes) continue;
    if (!nearest || octaves_between(whole, bytes) < octaves_between(*nearest, bytes))
      nearest = whole;
  }
  return nearest;
}

bool covers_used_size(const rules::Rule& rule, const std::vector<UsedSizes>& used) {
  const std::map<Count, double> shares = shares_for(rule.series, used);
  const auto first = shares.lower_bound(
      std::llround(static_cast<double>(rule.from_bytes) / std::exp2(same_size_octaves)));
  return first != shares.end() && first->first <= rule.to_bytes;
}

}  // namespace collscope::tune
