#include "fabric/controls.hpp"

#include <algorithm>

#include "support/random.hpp"

namespace collscope::fabric {

std::size_t PairChooser::draw(std::size_t bound) {
  return support::below(support::mix(seed_, draws_++), bound);
}

bool PairChooser::is_usable(NodePair pair, Ignoring ignoring) const {
  if (silence_->nodes.contains(pair.first) || silence_->nodes.contains(pair.second) ||
      silence_->pairs.contains(pair.sorted()))
    return false;
  return ignoring == Ignoring::all || std::ranges::none_of(*all_, [&](const Suspect& other) {
           const auto is_affected = [&](Direction direction) {
             return other.affects(*tree_, message_of(pair, direction));
           };
           return (ignoring == Ignoring::none ||
                   (&other == suspect_) == (ignoring == Ignoring::others)) &&
                  std::ranges::any_of(suspect_->directions, is_affected);
         });
}

// One pair at this distance whose first node is among `firsts`, or none.
Matching PairChooser::pair_from(const std::vector<int>& firsts, int distance, Ignoring ignoring) {
  constexpr std::size_t most_tries = 64;
  const std::size_t first_start = draw(firsts.size());
  const std::size_t stride = std::max<std::size_t>(firsts.size() / most_tries, 1);
  for (std::size_t i = 0; i < firsts.size(); i += stride) {
    const int first = firsts[(first_start + i) % firsts.size()];
    const std::vector<int>& seconds = tree_->within(first, distance);
    const std::size_t start = draw(seconds.size());
    for (std::size_t k = 0; k < seconds.size(); ++k) {
      const int second = seconds[(start + k) % seconds.size()];
      if (second != first && tree_->distance(first, second) == distance &&
          is_usable({first, second}, ignoring))
        return {{first, second}};
    }
  }
  return {};
}

// The nodes of a switch beside the suspect one that has at least as many. Screening has found two.
const std::vector<int>& PairChooser::sibling() {
  const auto [tier, index] = suspect_->link;
  const std::vector<int>& own = tree_->below(suspect_->link);
  std::vector<int> siblings;
  for (int other = 0; other < tree_->links_in(tier); ++other) {
    const std::vector<int>& nodes = tree_->below({tier, other});
    if (nodes.size() >= own.size() && tree_->distance(own[0], nodes[0]) == tier + 1)
      siblings.push_back(other);
  }
  return tree_->below({tier, siblings.at(draw(siblings.size()))});
}

// Up to `count` of one switch's nodes, each with its counterpart under a sibling.
Matching PairChooser::pairs_between(const std::vector<int>& firsts, std::size_t count,
                                    Ignoring ignoring) {
  constexpr int most_tries = 16;
  Matching best;
  for (int attempt = 0; attempt < most_tries && best.size() < count; ++attempt) {
    const std::vector<int>& seconds = sibling();
    Matching pairs;
    for (std::size_t k = 0; k < std::min(firsts.size(), seconds.size()) && &seconds != &firsts;
         ++k) {
      if (pairs.size() < count && is_usable({firsts[k], seconds[k]}, ignoring))
        pairs.push_back({firsts[k], seconds[k]});
    }
    if (pairs.size() > best.size()) best = pairs;
  }
  return best;
}

Matching PairChooser::probe() {
  const Matching& known = suspect_->pairs;
  if (!known.empty()) {
    const NodePair pair = known[next_pair_++ % known.size()];
    return is_usable(pair, Ignoring::all) ? Matching{pair} : Matching{};
  }
  const Uplink link = suspect_->link;
  if (suspect_->kind == Suspect::Kind::congestion)
    return pairs_between(tree_->below(link), tree_->below(link).size(), Ignoring::own);
  Matching pairs;
  for (const Ignoring ignoring : {Ignoring::own, Ignoring::all}) {
    if (suspect_->kind == Suspect::Kind::everywhere) {
      if (pairs.empty()) pairs = pair_from(tree_->by_switch(), link.tier + 1, ignoring);
      continue;
    }
    for (int distance = 1; distance <= tree_->tiers() && pairs.empty(); ++distance)
      pairs = pair_from(tree_->below(link), distance, ignoring);
  }
  return pairs;
}

// A nearer pair has the same bandwidth when it is alone, but not the same latency.
Matching PairChooser::control_for(const Matching& probe) {
  if (suspect_->kind == Suspect::Kind::everywhere) return {};
  if (suspect_->kind == Suspect::Kind::congestion) {
    const Matching pairs = pairs_between(sibling(), probe.size(), Ignoring::none);
    return pairs.size() == probe.size() ? pairs : Matching{};
  }
  const int own = tree_->distance(probe[0].first, probe[0].second);
  std::vector<int> distances{own};
  for (int nearer = own - 1; nearer > 0 && suspect_->metric == Metric::bandwidth; --nearer)
    distances.push_back(nearer);
  for (int further = own + 1; further <= tree_->tiers(); ++further) distances.push_back(further);
  // On a small and noisy machine every pair may be under some suspicion.
  for (const Ignoring ignoring : {Ignoring::none, Ignoring::others}) {
    for (const int distance : distances) {
      Matching control = pair_from(tree_->by_switch(), distance, ignoring);
      if (!control.empty()) return control;
    }
  }
  return {};
}

}  // namespace collscope::fabric
