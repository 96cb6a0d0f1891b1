#include <algorithm>

#include <collscope/builder.hpp>
#include <collscope/patterns/bine.hpp>

#include "remembered.hpp"

namespace collscope {
namespace {

// One step on a torus: a level of the Bine butterfly along one dimension.
struct TorusMove {
  int side;
  int stride;
  int level;
  int direction;

  // Mirroring the ring turns every hop round.
  int position(int rank) const { return wrap(Count{direction} * (rank / stride % side), side); }
  int peer(int rank) const {
    const int coordinate = wrap(Count{direction} * bine_peer(position(rank), level, side), side);
    return rank + (coordinate - rank / stride % side) * stride;
  }
  int half(int rank) const { return (bine_label(position(rank), side) >> level) & 1; }
};

Tree make_bine_tree(int size, Distance distance) {
  const Butterfly butterfly = bine_butterfly(size, distance);
  Tree tree(size, 0);
  std::vector<int> reached{0};
  for (int step = 0; step < butterfly.steps; ++step) {
    for (std::size_t i = reached.size(); i-- > 0;) {
      const int peer = butterfly.peer(reached[i], step);
      if (tree.contains(peer)) continue;
      tree.link(reached[i], peer, step);
      reached.push_back(peer);
    }
  }
  if (butterfly.size < size) tree.link(0, size - 1, butterfly.steps);
  return tree;
}

}  // namespace

int bine_distance(int level) {
  const int power = 2 << level;  // |(-2)^(level + 1)|
  return (level % 2 == 0 ? 1 + power : 1 - power) / 3;
}

int bine_peer(int rank, int level, int size) {
  return wrap(rank % 2 == 0 ? rank + bine_distance(level) : rank - bine_distance(level), size);
}

int negabinary(int value, int size) {
  const int odd_bits = 0x2aaaaaaa & (size - 1);
  return wrap(value + odd_bits, size) ^ odd_bits;
}

int bine_label(int rank, int size) {
  const int digits = negabinary(rank % 2 == 0 ? -rank : rank, size);
  return digits ^ (digits >> 1);
}

Butterfly bine_butterfly(int size, Distance distance) {
  const int even = std::max(1, size - size % 2);
  const int steps = ceil_log2(even);
  const bool doubling = distance == Distance::doubling;
  Butterfly butterfly{even, steps, [=](int rank, int step) {
                        return bine_peer(rank, doubling ? step : steps - 1 - step, even);
                      }};
  if (doubling && is_power_of_two(size)) {
    butterfly.half = [=](int rank, int step) { return (bine_label(rank, size) >> step) & 1; };
  }
  return butterfly;
}

Tree bine_tree(int size, Distance distance) {
  return remembered<make_bine_tree>(size, distance);
}

Butterfly bine_torus_butterfly(const std::vector<int>& sides, int first_dimension, bool mirrored) {
  const int dimensions = static_cast<int>(sides.size());
  std::vector<int> strides(dimensions, 1);
  for (int d = dimensions - 1; d > 0; --d) strides[d - 1] = strides[d] * sides[d];
  const int size = strides[0] * sides[0];

  std::vector<TorusMove> moves;
  for (int level = 0; level < ceil_log2(std::ranges::max(sides)); ++level) {
    for (int turn = 0; turn < dimensions; ++turn) {
      const int d = (first_dimension + turn) % dimensions;
      if (level < ceil_log2(sides[d])) {
        moves.push_back({sides[d], strides[d], level, mirrored ? -1 : 1});
      }
    }
  }
  Butterfly butterfly{size, static_cast<int>(moves.size()),
                      [=](int rank, int step) { return moves[step].peer(rank); }};
  if (is_power_of_two(size)) {
    butterfly.half = [=](int rank, int step) { return moves[step].half(rank); };
  }
  return butterfly;
}

}  // namespace collscope
