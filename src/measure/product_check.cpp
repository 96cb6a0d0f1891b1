#include "measure/product_check.hpp"

#include <map>

#include <fmt/format.h>

#include "core/block_matrix.hpp"

namespace collscope {

std::optional<std::string> find_wrong_product(const Call& call, int rank, const ExactData& data,
                                              const float* product) {
  using Matrix = BlockMatrix;
  std::vector<double> x(Matrix::width);
  for (int i = 0; i < Matrix::width; ++i) x[i] = 1 + static_cast<double>(below(mix(7, i), 1 << 16));
  const auto times_x = [&](const float* row) {
    double sum = 0;
    for (int i = 0; i < Matrix::width; ++i) sum += row[i] * x[i];
    return sum;
  };
  // One period of each rank's input, and a row more.
  std::map<int, std::vector<float>> inputs;
  for (Count block = 0; block < call.count / Matrix::block_count; ++block) {
    std::array<double, Matrix::side> expected{};
    for (int position = 0; position < Matrix::tiles_in_row; ++position) {
      const Matrix::Tile tile = Matrix::tile(call, rank, block, position);
      const auto [entry, is_new] = inputs.try_emplace(tile.rank, data.period() + Matrix::width);
      std::vector<float>& input = entry->second;
      if (is_new)
        data.generate(tile.rank, 0, std::ssize(input), reinterpret_cast<std::byte*>(input.data()));
      for (int column = 0; column < Matrix::side; ++column) {
        const double sum =
            times_x(&input[(tile.first + Count{column} * Matrix::width) % data.period()]);
        for (int row = 0; row < Matrix::side; ++row)
          expected.at(row) += tile.entry(row, column) * sum;
      }
    }
    for (int row = 0; row < Matrix::side; ++row) {
      if (times_x(product + block * Matrix::block_count + Count{row} * Matrix::width) ==
          expected.at(row))
        continue;
      return fmt::format("rank {}: row {} of its product is wrong", rank,
                         block * Matrix::side + row);
    }
  }
  return std::nullopt;
}

}  // namespace collscope
