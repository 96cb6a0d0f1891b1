// The closed forms behind ExactData: one element of the vector on every rank, and its reduction.
//
// Floating-point values are whole multiples of a negative power of two. They have fractions, and
// yet every partial result is exact.
#pragma once

#include <algorithm>
#include <limits>
#include <type_traits>

#include "measure/exact_data.hpp"
#include "model/block_matrix.hpp"
#include "model/element.hpp"
#include "support/random.hpp"

namespace collscope::measure {

/// A floating-point average must be exact both ways: where the sum is divided, and where each input
/// is first multiplied by a rounded 1 / ranks, as in NCCL. So each input is ranks x a unit, twice
/// that, or zero, for a unit that is exact the second way. Only as many ranks contribute as the sum
/// has digits for.
struct ExactAverage {
  Count least_unit = 1;
  Count largest_unit = 1;
  Count contributors = 0;
};

template <class T>
bool survives_reciprocal(Count unit, Count ranks) {
  using Wide = Arithmetic<T>;
  const auto rounded = [](auto value) { return static_cast<Wide>(T(static_cast<Wide>(value))); };
  const Wide reciprocal = rounded(1.0 / static_cast<double>(ranks));
  return rounded(rounded(ranks * unit) * reciprocal) == static_cast<Wide>(unit);
}

template <class T>
ExactAverage exact_average(Count ranks) {
  constexpr Count most = (Count{1} << std::min(exact_digits<T>(), 40)) - 1;
  constexpr Count largest = std::is_same_v<T, Float16>      ? 65504
                            : std::is_same_v<T, Float8E5M2> ? 57344
                            : std::is_same_v<T, Float8E4M3> ? 448
                                                            : std::numeric_limits<Count>::max();
  const Count capacity = std::min(most / (ranks / (ranks & -ranks)), largest / ranks) / 2;
  for (Count unit = 1; unit <= capacity; unit += 2) {
    if (!survives_reciprocal<T>(unit, ranks)) continue;
    const Count contributors = std::min(ranks, capacity / unit);
    return {unit, capacity / contributors, contributors};
  }
  return {};
}

/// An element of a long vector is the sum or the product of two columns: one from the pattern's
/// table, and one that belongs to its chunk. The two must then share the digits of the type.
enum class ColumnPart { whole, table, chunk };

/// One element of the vector, across all ranks. The ranks take positions 0 ... ranks - 1 in a
/// rotation that differs from element to element, so that special roles fall on each in turn.
template <class Element>
class ExactColumn {
  using T = Arithmetic<Element>;

 public:
  ExactColumn(std::uint64_t hash, const Call& call, const ExactAverage& average, ColumnPart part)
      : hash_(hash),
        ranks_(call.ranks),
        collective_(call.collective),
        op_(call.op),
        average_(average),
        part_(part),
        digits_(part == ColumnPart::whole ? all_digits
                : op_ == Op::prod         ? all_digits / 2
                                          : all_digits - 1),
        limit_((Count{1} << digits_) - 1) {}

  /// `rank` may also stand for a reduction, as in ExactData.
  T reduced(int rank) const {
    const T value =
        rank < ExactData::all_ranks ? prefix(op_, ExactData::all_ranks - rank) : own(op_, rank);
    if constexpr (std::is_integral_v<T>) {
      if (op_ == Op::band || op_ == Op::bor || op_ == Op::bxor) return value & own_bits();
    }
    return value;
  }

  /// For collectives that do not reduce.
  T moved(int rank) const {
    if (collective_ == Collective::spmm) {
      return scaled(draw(rank, BlockMatrix::largest_entry) - BlockMatrix::largest_entry / 2);
    }
    if constexpr (std::is_integral_v<T>) return static_cast<T>(noise(rank));
    return scaled(draw(rank, 2 * limit_) - limit_);
  }

 private:
  T own(Op op, int rank) const {
    const bool total = rank == ExactData::all_ranks;
    const Count position = total ? -1 : (rank + draw(-1, ranks_)) % ranks_;
    // The operands of the positions first ... last - 1 combine to the value for that span.
    const Count first = total ? 0 : position;
    const Count last = total ? ranks_ : position + 1;
    switch (op) {
      case Op::sum:
        return sum(first, last);
      case Op::avg:
        return average(total, position);
      case Op::prod:
        return product(first, last);
      case Op::min:
      case Op::max:
        return extreme(op, first);
      case Op::bxor:
        return static_cast<T>(noise(first) ^ noise(last));
      case Op::bor:
        return static_cast<T>(bits(total, position));
      case Op::band:
        break;
    }
    return static_cast<T>(~bits(total, position));
  }

  // The first ranks hold one span of positions, which may wrap around.
  T prefix(Op op, int ranks) const {
    if (op == Op::sum) {
      const Count first = draw(-1, ranks_);
      const Count wrapped = std::max<Count>(first + ranks - ranks_, 0);
      return static_cast<T>(sum(first, first + ranks - wrapped) + sum(0, wrapped));
    }
    T result = own(op, 0);
    for (int rank = 1; rank < ranks; ++rank) result = combine(op, result, own(op, rank));
    return result;
  }

  static T combine(Op op, T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      if (op == Op::band) return a & b;
      if (op == Op::bor) return a | b;
      if (op == Op::bxor) return a ^ b;
    }
    return op == Op::min ? std::min(a, b) : op == Op::max ? std::max(a, b) : static_cast<T>(a * b);
  }

  static constexpr int all_digits = std::min(exact_digits<Element>(), 62);

  // Half the digits of a floating-point value lie after the point, unless told otherwise.
  static T scaled(Count value, int fraction_digits = all_digits / 2) {
    if constexpr (std::is_integral_v<T>) return static_cast<T>(value);
    return static_cast<T>(value) / static_cast<T>(Count{1} << fraction_digits);
  }

  std::uint64_t noise(Count key) const {
    return support::mix(hash_, static_cast<std::uint64_t>(key));
  }
  Count draw(Count key, Count bound) const {
    return static_cast<Count>(support::below(noise(key), bound));
  }
  Count sign(Count key) const { return std::is_signed_v<T> && (noise(key) & 1U) != 0 ? -1 : 1; }

  // Position j gives base + g(j + 1) - g(j), which is never zero, and the g telescope. Where the
  // type is too narrow for all ranks to give that much, only the first positions do.
  Count magnitude_of_sum(Count first, Count last) const {
    const Count contributors = std::min(ranks_, limit_ / 6);
    const Count spread = limit_ / contributors / 3;
    const Count base = spread + 1 + draw(-2, spread);
    first = std::min(first, contributors);
    last = std::min(last, contributors);
    return (last - first) * base + draw(last, spread + 1) - draw(first, spread + 1);
  }

  T sum(Count first, Count last) const { return scaled(sign(-3) * magnitude_of_sum(first, last)); }

  // The division truncates. So in a long vector all is positive, and a chunk adds the same to every
  // rank.
  T integer_average(bool total, Count position) const {
    if (part_ == ColumnPart::chunk) return static_cast<T>(draw(-2, limit_ / ranks_));
    const Count magnitude =
        total ? magnitude_of_sum(0, ranks_) / ranks_ : magnitude_of_sum(position, position + 1);
    return static_cast<T>(part_ == ColumnPart::whole ? sign(-3) * magnitude : magnitude);
  }

  // A chunk multiplies every rank's value by one power of two.
  T average(bool total, Count position) const {
    if constexpr (std::is_integral_v<T>) {
      return integer_average(total, position);
    } else {
      if (part_ == ColumnPart::chunk) return static_cast<T>(Count{1} << draw(-2, 16));
      Count unit = 1 + draw(-4, average_.largest_unit);
      if (!survives_reciprocal<Element>(unit, ranks_)) unit = average_.least_unit;
      // The positions below `doubled` give twice.
      const Count doubled = draw(-2, average_.contributors + 1);
      const Count shares = total ? average_.contributors + doubled
                                 : ranks_ * ((position < average_.contributors ? 1 : 0) +
                                             (position < doubled ? 1 : 0));
      return scaled(sign(-3) * unit * shares, all_digits * 3 / 4);
    }
  }

  // The first positions share the digits among their factors, and the signs telescope. Factors are
  // above 1, so that calls which reduce their own results never meet slow subnormal numbers.
  T product(Count first, Count last) const {
    const Count contributors = std::min<Count>(ranks_, digits_ / 2);
    const int width = digits_ / static_cast<int>(contributors);
    const Count least = std::is_integral_v<T> ? 2 : (Count{1} << width / 2) + 1;
    const Count most = (Count{1} << width) - (std::is_integral_v<T> ? 1 : 0);
    Count value = sign(first) * sign(last);
    int fraction_digits = 0;
    for (Count j = first; j < std::min(last, contributors); ++j, fraction_digits += width / 2) {
      value *= least + draw(j, most - least + 1);
    }
    return scaled(value, fraction_digits);
  }

  // Position 0 wins. The values straddle zero, or the top bit of an unsigned type. A chunk moves
  // every rank's value by one amount, which is small enough to leave that so.
  T extreme(Op op, Count position) const {
    if (part_ == ColumnPart::chunk) return scaled(draw(-2, limit_ / 8) - limit_ / 16);
    const Count winner = draw(-2, limit_ / 2) - limit_ / 4;
    const Count margin = position == 0 ? 0 : 1 + draw(position, limit_ / 4);
    const Count value = op == Op::min ? winner + margin : winner - margin;
    if constexpr (std::is_unsigned_v<T>) {
      return static_cast<T>(static_cast<T>(value) + std::numeric_limits<T>::max() / 2);
    }
    return scaled(value);
  }

  // Under the bitwise operators the two parts take different bits, so that adding them is exact.
  T own_bits() const {
    constexpr std::uint64_t of_chunk = 0x4949'4949'4949'4949;
    return static_cast<T>(part_ == ColumnPart::whole   ? ~std::uint64_t{0}
                          : part_ == ColumnPart::chunk ? of_chunk
                                                       : ~of_chunk);
  }

  // Each bit of the result comes from one position alone, or from all.
  std::uint64_t bits(bool total, Count position) const {
    constexpr Count width = 8 * sizeof(T);
    const std::uint64_t common = noise(-2) & noise(-3) & noise(-4);
    std::uint64_t mine = total ? ~std::uint64_t{0} : 0;
    for (Count bit = position; !total && bit < width; bit += ranks_) {
      mine |= std::uint64_t{1} << bit;
    }
    return (noise(-5) & mine) | common;
  }

  std::uint64_t hash_;
  Count ranks_;
  Collective collective_;
  Op op_;
  ExactAverage average_;
  ColumnPart part_;
  int digits_;
  // Every whole number up to here is exact in T, and so is the sum of two in a long vector.
  Count limit_;
};

}  // namespace collscope::measure
