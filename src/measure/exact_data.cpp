#include "measure/exact_data.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <type_traits>

#include <fmt/format.h>

#include "core/block_matrix.hpp"
#include "core/element.hpp"
#include "core/random.hpp"

namespace collscope {
namespace {

// A floating-point average must be exact both ways: where the sum is divided, and where each input
// is first multiplied by a rounded 1 / ranks, as in NCCL. So inputs are ranks x `unit`, twice that,
// or nothing, for a unit that survives the second way; and only as many give as the sum has room
// for.
struct Average {
  Count unit = 1;
  Count givers = 0;
};

template <class T>
Average exact_average(Count ranks) {
  using Wide = Arithmetic<T>;
  const auto rounded = [](auto value) { return static_cast<Wide>(T(static_cast<Wide>(value))); };
  constexpr Count most = (Count{1} << std::min(exact_digits<T>(), 40)) - 1;
  constexpr Count largest = std::is_same_v<T, Float16> ? 65504 : std::numeric_limits<Count>::max();
  const Count room = std::min(most / (ranks / (ranks & -ranks)), largest / ranks) / 2;
  const Wide reciprocal = rounded(1.0 / static_cast<double>(ranks));
  for (Count unit = 1; unit <= room; unit += 2) {
    if (rounded(rounded(ranks * unit) * reciprocal) == static_cast<Wide>(unit)) {
      return {unit, std::min(ranks, room / unit)};
    }
  }
  return {};
}

// One element of the vector, across all ranks. The ranks take positions 0 ... ranks - 1 in a
// rotation that differs from element to element, so that special roles fall on each in turn.
template <class Element>
class Column {
  using T = Arithmetic<Element>;

 public:
  Column(std::uint64_t hash, int ranks, Average average)
      : hash_(hash), ranks_(ranks), average_(average) {}

  T value(Op op, int rank) const {
    return rank < ExactData::all_ranks ? prefix(op, ExactData::all_ranks - rank) : own(op, rank);
  }

  T small(int rank) const {
    return static_cast<T>(draw(rank, 2 * Count{BlockMatrix::largest_entry}) -
                          BlockMatrix::largest_entry);
  }

  // For collectives that only move data.
  T arbitrary(int rank) const {
    if constexpr (std::is_integral_v<T>) return static_cast<T>(noise(rank));
    return static_cast<T>(draw(rank, 2 * limit) - limit);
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

  // Every whole number up to here is exact in T.
  static constexpr int digits = std::min(exact_digits<Element>(), 62);
  static constexpr Count limit = (Count{1} << digits) - 1;

  std::uint64_t noise(Count key) const { return mix(hash_, static_cast<std::uint64_t>(key)); }
  Count draw(Count key, Count bound) const { return static_cast<Count>(below(noise(key), bound)); }
  Count sign(Count key) const { return std::is_signed_v<T> && (noise(key) & 1U) != 0 ? -1 : 1; }

  // Position j gives base + g(j + 1) - g(j), which is never zero, and the g telescope. Where the
  // type is too narrow for all ranks to give that much, only the first positions do.
  T sum(Count first, Count last) const {
    const Count givers = std::min(ranks_, limit / 6);
    const Count spread = limit / givers / 3;
    const Count base = spread + 1 + draw(-2, spread);
    first = std::min(first, givers);
    last = std::min(last, givers);
    return static_cast<T>(
        sign(-3) * ((last - first) * base + draw(last, spread + 1) - draw(first, spread + 1)));
  }

  T average(bool total, Count position) const {
    if constexpr (std::is_integral_v<T>) {
      return total ? static_cast<T>(static_cast<Count>(sum(0, ranks_)) / ranks_)
                   : sum(position, position + 1);
    }
    // The positions below `doubled` give twice.
    const Count doubled = draw(-2, average_.givers + 1);
    const Count shares =
        total ? average_.givers + doubled
              : ranks_ * ((position < average_.givers ? 1 : 0) + (position < doubled ? 1 : 0));
    return static_cast<T>(sign(-3) * average_.unit * shares);
  }

  // The first positions give a factor of 2 or 3, and the signs telescope.
  T product(Count first, Count last) const {
    constexpr Count factors = digits * 5 / 8;  // 3^(5/8) < 2
    Count value = sign(first) * sign(last);
    for (Count j = first; j < std::min(last, factors); ++j) value *= 2 + draw(j, 2);
    return static_cast<T>(value);
  }

  // Position 0 wins. The values straddle zero, or the top bit of an unsigned type.
  T extreme(Op op, Count position) const {
    const Count winner = draw(-2, limit / 2) - limit / 4;
    const Count margin = position == 0 ? 0 : 1 + draw(position, limit / 4);
    const Count value = op == Op::min ? winner + margin : winner - margin;
    if constexpr (std::is_unsigned_v<T>) {
      return static_cast<T>(static_cast<T>(value) + std::numeric_limits<T>::max() / 2);
    }
    return static_cast<T>(value);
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
  Average average_;
};

Count period_for(const Call& call) {
  const Count block = call.count / call.ranks;
  // Their product exceeds any two lengths multiplied, so one of them divides neither.
  for (const Count prime : {4099, 4111, 4127, 4129, 4133, 4139, 4153, 4157}) {
    if (block % prime != 0 && (block + 1) % prime != 0) return prime;
  }
  return 4159;
}

}  // namespace

ExactData::ExactData(const Call& call, std::uint64_t seed)
    : call_(call), seed_(seed), period_(period_for(call)) {}

bool ExactData::exists_for(const Call& call) {
  return call.op != Op::avg || with_element_type(call.datatype, [&]<class T>(T) {
           if constexpr (std::is_integral_v<T>) {
             return true;
           } else {
             return exact_average<T>(call.ranks).givers > 0;
           }
         });
}

void ExactData::generate(int rank, Count first, Count count, std::byte* out) const {
  const bool combined = reduces(call_.collective);
  with_element_type(call_.datatype, [&]<class T>(T) {
    Average average;
    if constexpr (!std::is_integral_v<T>) {
      if (call_.op == Op::avg) average = exact_average<T>(call_.ranks);
    }
    for (Count i = 0; i < count; ++i) {
      const Column<T> column(mix(seed_, (first + i) % period_), call_.ranks, average);
      const T value(combined                               ? column.value(call_.op, rank)
                    : call_.collective == Collective::spmm ? column.small(rank)
                                                           : column.arbitrary(rank));
      std::memcpy(out + i * sizeof(T), &value, sizeof(T));
    }
  });
}

std::string format_element(Datatype datatype, const std::byte* element) {
  return with_element_type(datatype, [&]<class T>(T value) {
    std::memcpy(&value, element, sizeof(T));
    return fmt::format("{}", +static_cast<Arithmetic<T>>(value));
  });
}

}  // namespace collscope
