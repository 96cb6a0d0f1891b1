// The product C = A B that `spmm` computes. A rank holds rows of B as its input and of C as its
// output, in blocks of 16 x 1024. Each block row of A has four dense tiles, in seeded columns.
#pragma once

#include <collscope/case.hpp>

#include "support/random.hpp"

namespace collscope {

struct BlockMatrix {
  static constexpr int side = 16;
  static constexpr int width = 1024;
  static constexpr int tiles_in_row = 4;
  static constexpr Count block_count = Count{side} * width;
  /// Of B's entries, so that every sum is exact in a float.
  static constexpr int largest_entry = 1000;

  struct Tile {
    /// The block of B that it multiplies: whose it is, and where it starts.
    int rank;
    Count first;
    std::uint64_t seed;

    /// From -2 to 2, and never 0.
    float entry(int row, int column) const {
      constexpr std::array values{-2.0F, -1.0F, 1.0F, 2.0F};
      return values.at(support::mix(seed, row * side + column) % values.size());
    }
  };

  static Tile tile(const Call& call, int rank, Count block_row, int position) {
    const std::uint64_t seed = support::mix(support::mix(rank, block_row), position);
    return {static_cast<int>(support::below(support::mix(seed, -1), call.ranks)),
            static_cast<Count>(support::below(support::mix(seed, -2), call.count / block_count)) *
                block_count,
            seed};
  }
};

}  // namespace collscope
