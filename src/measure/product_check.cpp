#include "measure/product_check.hpp"

#include <numeric>

#include <fmt/format.h>

#include "measure/host_pattern.hpp"
#include "model/block_matrix.hpp"

namespace collscope::measure {
namespace {

using MatrixRow = std::array<float, BlockMatrix::width>;

// The sum is exact, so it may be taken in lanes, which is several times as fast.
double times_x(const float* row) {
  static constexpr auto x = [] {
    std::array<double, BlockMatrix::width> entries{};
    for (int i = 0; i < BlockMatrix::width; ++i)
      entries.at(i) = 1 + static_cast<double>(support::below(support::mix(7, i), 1 << 16));
    return entries;
  }();
  constexpr int lanes = 8;
  std::array<double, lanes> sums{};
  for (int i = 0; i < BlockMatrix::width; i += lanes) {
    for (int lane = 0; lane < lanes; ++lane) sums[lane] += row[i + lane] * x[i + lane];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

MatrixRow row_at(const DataPattern& input, PatternTurn turn, Count first) {
  static_assert(BlockMatrix::width == PatternView::longest_chunk);
  PatternView view = input.view();
  view.chunks += first / view.chunk_length;
  view.count = BlockMatrix::width;
  view.turn = turn;
  MatrixRow row{};
  write_pattern(reinterpret_cast<std::byte*>(row.data()), view);
  return row;
}

}  // namespace

std::optional<std::string> find_wrong_product(const Call& call, int rank,
                                              const Expectation& expected, const float* product) {
  using Matrix = BlockMatrix;
  for (Count block = 0; block < call.count / Matrix::block_count; ++block) {
    std::array<double, Matrix::side> sums{};
    for (int position = 0; position < Matrix::tiles_in_row; ++position) {
      const Matrix::Tile tile = Matrix::tile(call, rank, block, position);
      for (int column = 0; column < Matrix::side; ++column) {
        const Count first = tile.first + Count{column} * Matrix::width;
        const double sum =
            times_x(row_at(expected.operands.at(tile.rank), expected.turn, first).data());
        for (int row = 0; row < Matrix::side; ++row) sums.at(row) += tile.entry(row, column) * sum;
      }
    }
    for (int row = 0; row < Matrix::side; ++row) {
      if (times_x(product + block * Matrix::block_count + Count{row} * Matrix::width) ==
          sums.at(row))
        continue;
      return fmt::format("rank {}: row {} of its product is wrong", rank,
                         block * Matrix::side + row);
    }
  }
  return std::nullopt;
}

}  // namespace collscope::measure
