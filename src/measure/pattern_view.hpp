// A description of consecutive elements of check data that is far shorter than they are, and from
// which they are written and compared at the speed of memory. This header is also read by nvcc, as
// C++17.
//
// The vector is cut into chunks of one length. Each chunk is a window on a small table, multiplied
// by a factor and raised by a term. Window, factor and term are drawn for each chunk, so the vector
// has no period. During timing the first element of each chunk is a stamp, which changes from call
// to call. The first stamp of each rank's block is a lead, and can also change alone.
#pragma once

#include <cstddef>
#include <cstdint>

#include <collscope/collective.hpp>

namespace collscope::measure {

struct PatternChunk {
  /// Where in the table the chunk starts. It is negative if the table leaves its beginning out.
  std::int32_t start = 0;
  /// Which stamp it would have at turn 0.
  std::int16_t stamp = 0;
  bool is_lead = false;
  /// Each holds an element in its first bytes. Types of under four bytes have no digits to spare
  /// for them, and ignore both.
  std::uint64_t factor = 0;
  std::uint64_t term = 0;
};

/// How often all stamps have changed, and how often the leads alone.
struct PatternTurn {
  Count stamps = 0;
  Count leads = 0;
};

/// The elements that a write or a comparison touches.
enum class PatternPart : std::uint8_t { all, stamps, leads };

/// It owns nothing, so that its arrays may also lie on a GPU.
struct PatternView {
  static constexpr Count longest_chunk = 1024;
  /// It is a prime, so that data which is stale by the length of a ring of buffers shows.
  static constexpr int stamp_count = 13;

  /// It is of a fixed width.
  Datatype datatype = Datatype::uint8;
  int element_bytes = 1;
  Count count = 0;
  Count chunk_length = 1;
  /// How many elements of the first chunk come before the first element described.
  Count phase = 0;
  const PatternChunk* chunks = nullptr;
  const std::byte* table = nullptr;
  Count table_length = 0;
  /// It is null for data without stamps.
  const std::byte* stamps = nullptr;
  PatternTurn turn{};

  /// In memory, elements lie this many elements apart.
  int stride = 1;
  PatternPart part = PatternPart::all;
  /// A write gives each element the complement of its bits.
  bool is_complemented = false;
  /// A comparison also requires `gap` in every byte between the elements.
  bool checks_gaps = false;
  std::byte gap{};

  Count chunk_count() const { return (phase + count + chunk_length - 1) / chunk_length; }
};

/// Calls `visit` with a zero of the type in which the pattern's elements are computed. Integers
/// wrap round, and 8-bit and 16-bit floats are only copied.
template <class Visitor>
auto with_pattern_type(const PatternView& pattern, Visitor visit) {
  if (pattern.element_bytes == 1) return visit(std::uint8_t{});
  if (pattern.element_bytes == 2) return visit(std::uint16_t{});
  if (pattern.datatype == Datatype::float32) return visit(float{});
  if (pattern.datatype == Datatype::float64) return visit(double{});
  return pattern.element_bytes == 4 ? visit(std::uint32_t{}) : visit(std::uint64_t{});
}

}  // namespace collscope::measure
