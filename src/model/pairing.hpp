// Rounds in which nodes meet in pairs.
#pragma once

#include <compare>
#include <vector>

namespace collscope {

/// Both directions are measured, and that from `first` comes first.
struct NodePair {
  int first = 0;
  int second = 0;

  NodePair reversed() const { return {second, first}; }
  NodePair sorted() const { return first < second ? *this : reversed(); }
  auto operator<=>(const NodePair&) const = default;
};

/// No node is in two of its pairs.
using Matching = std::vector<NodePair>;

/// The rounds in which each of so many seats meets every other: n - 1, or n if that is odd.
inline int tournament_rounds(int seats) {
  return seats < 2 ? 0 : seats - 1 + seats % 2;
}

/// The circle method. With m rounds, seat i meets seat (2 round - i) mod m. The seat that this
/// leaves alone meets seat m, or sits out if there is none.
inline Matching tournament_round(const std::vector<int>& seats, int round) {
  const int count = static_cast<int>(seats.size());
  const int m = tournament_rounds(count);
  Matching pairs;
  for (int seat = 0; seat < m; ++seat) {
    const int other = seat == round % m ? m : (2 * (round % m) - seat + m) % m;
    if (seat < other && other < count) pairs.push_back({seats[seat], seats[other]});
  }
  return pairs;
}

}  // namespace collscope
