// How a vector is cut into blocks, for the collectives that take a count for each rank.
#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <collscope/collective.hpp>

namespace collscope {

/// The bytes that each rank of an alltoallv sends to each. Row s, column d is from s to d.
struct CountMatrix {
  std::string name;
  std::vector<std::vector<Count>> bytes;
  /// The file and line of its last row, for messages. It is empty for a stored matrix.
  std::string place{};

  /// The most that one of the first `ranks` ranks sends to them, or receives from them.
  Count busiest_bytes(int ranks) const;
  auto operator<=>(const CountMatrix& other) const {
    return std::tie(name, bytes) <=> std::tie(other.name, other.bytes);
  }
};

struct CountPattern {
  enum class Kind : std::uint8_t {
    uniform,  ///< as even as possible
    random,   ///< shares drawn uniformly
    skewed,   ///< the k-th most popular rank gets 1/k of the first's share, like hot experts
    sparse,   ///< a quarter of the ranks share everything, and the others get nothing
    matrix,   ///< the user gives the count of every pair
  };

  Kind kind = Kind::uniform;
  /// Apart from the run's seed, so that two runs measure the same counts.
  std::uint32_t seed = 0;
  /// Null for the other kinds. It lasts as long as the process, so that a Call stays a plain value.
  const CountMatrix* matrix = nullptr;

  static CountPattern of(CountMatrix matrix);

  /// The lengths of `blocks` blocks that add up to `count`. It is not for a matrix.
  std::vector<Count> cut(Count count, int blocks) const;
  std::strong_ordering operator<=>(const CountPattern& other) const;
  bool operator==(const CountPattern& other) const { return std::is_eq(*this <=> other); }
};

/// `skewed`, `random:seed=7`, or `matrix:NAME=0 16/32 0` with its rows. Throws InputError.
CountPattern parse_count_pattern(std::string_view text);
std::string to_string(const CountPattern& pattern);
/// The same, but a matrix has only its name.
std::string label_of(const CountPattern& pattern);

}  // namespace collscope
