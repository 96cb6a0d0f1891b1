#include <algorithm>
#include <mutex>
#include <numeric>
#include <set>

#include <collscope/count_pattern.hpp>
#include <collscope/parameters.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/algorithm_name.hpp"
#include "support/random.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

constexpr std::array pattern_names{"uniform", "random", "skewed", "sparse", "matrix"};
constexpr std::string_view matrix_prefix = "matrix:";

// Whole numbers, so that every rank and every compiler gets the same counts.
std::vector<Count> weights_of(const CountPattern& pattern, int blocks) {
  using enum CountPattern::Kind;
  constexpr Count heaviest = Count{1} << 32U;
  std::vector<Count> weights(blocks, 1);
  for (int k = 0; k < blocks; ++k) {
    if (pattern.kind == random) {
      weights[k] += static_cast<Count>(support::below(support::mix(pattern.seed, k), heaviest));
    }
    if (pattern.kind == skewed) weights[k] = heaviest / (k + 1);
    if (pattern.kind == sparse && 4 * k >= blocks) weights[k] = 0;
  }
  support::shuffle(weights, pattern.seed);
  return weights;
}

// `NAME=0 16/32 0`
CountMatrix parse_matrix(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw InputError("the matrix has no rows");
  CountMatrix matrix{std::string(text.substr(0, equals)), {}};
  const std::vector<std::string> rows = support::split(text.substr(equals + 1), '/');
  for (const std::string& row : rows) {
    std::vector<Count>& bytes = matrix.bytes.emplace_back();
    for (const std::string& word : support::split(row, ' ')) {
      bytes.push_back(support::require_within(support::parse_integer(word), 0,
                                              support::max_count / std::ssize(rows)));
    }
    if (bytes.size() != rows.size()) throw InputError("the matrix is not square");
  }
  return matrix;
}

}  // namespace

Count CountMatrix::busiest_bytes(int ranks) const {
  Count most = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    Count sent = 0;
    Count received = 0;
    for (int peer = 0; peer < ranks; ++peer) {
      sent += bytes[rank][peer];
      received += bytes[peer][rank];
    }
    most = std::max({most, sent, received});
  }
  return most;
}

CountPattern CountPattern::of(CountMatrix matrix) {
  static std::mutex mutex;
  static std::set<CountMatrix> kept;
  const std::lock_guard lock(mutex);
  return {Kind::matrix, 0, &*kept.insert(std::move(matrix)).first};
}

std::strong_ordering CountPattern::operator<=>(const CountPattern& other) const {
  const auto order = std::pair(kind, seed) <=> std::pair(other.kind, other.seed);
  return std::is_neq(order) || matrix == other.matrix ? order : *matrix <=> *other.matrix;
}

std::vector<Count> CountPattern::cut(Count count, int blocks) const {
  std::vector<Count> ends = weights_of(*this, blocks);
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  const Count total = ends.back();
  for (Count& end : ends) end = static_cast<Count>(static_cast<__int128_t>(end) * count / total);
  std::adjacent_difference(ends.begin(), ends.end(), ends.begin());
  return ends;
}

CountPattern parse_count_pattern(std::string_view text) {
  if (text.starts_with(matrix_prefix)) {
    return CountPattern::of(parse_matrix(text.substr(matrix_prefix.size())));
  }
  const AlgorithmName name = parse_algorithm_name(text);
  const auto kind = static_cast<CountPattern::Kind>(
      support::parse_choice(name.base, {pattern_names.begin(), pattern_names.end()}));
  const Arguments arguments({{"seed", Parameter::Kind::integer, "0", "", 0, UINT32_MAX}},
                            name.parameters);
  if (kind == CountPattern::Kind::matrix) throw InputError("name its file: matrix:traffic.txt");
  if (kind == CountPattern::Kind::uniform) return {};
  return {kind, static_cast<std::uint32_t>(arguments["seed"])};
}

std::string to_string(const CountPattern& pattern) {
  std::string text = label_of(pattern);
  for (std::size_t i = 0; pattern.matrix != nullptr && i < pattern.matrix->bytes.size(); ++i) {
    text += fmt::format("{}{}", i == 0 ? '=' : '/', fmt::join(pattern.matrix->bytes[i], " "));
  }
  return text;
}

std::string label_of(const CountPattern& pattern) {
  if (pattern.matrix != nullptr) return std::string(matrix_prefix) + pattern.matrix->name;
  const char* name = pattern_names.at(static_cast<std::size_t>(pattern.kind));
  return pattern.seed == 0 ? name : fmt::format("{}:seed={}", name, pattern.seed);
}

}  // namespace collscope
