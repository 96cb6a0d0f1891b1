#include "measure/exact_data.hpp"

#include <cstring>

#include <fmt/format.h>

#include "measure/exact_column.hpp"

namespace collscope::measure {
namespace {

// A chunk's window on the table starts at one of this many places.
constexpr Count window_starts = 2048;
// A vector up to this long needs no table, since drawing every element costs no more.
constexpr Count full_table_length = window_starts + PatternView::longest_chunk;

Count mean_block_length(const Call& call) {
  return std::max<Count>(has_blocks(call.collective) ? call.count / call.ranks : call.count, 1);
}

// Draws the columns of one rank's input, or of a reduction.
template <class T>
class PatternBuilder {
 public:
  PatternBuilder(const Call& call, std::uint64_t seed, int rank)
      : call_(call),
        seed_(seed),
        rank_(rank),
        block_length_(mean_block_length(call)),
        chunk_length_(std::min(block_length_, PatternView::longest_chunk)),
        is_reduced_(reduces(call.collective)),
        is_long_(call.count > full_table_length) {
    if constexpr (!std::is_integral_v<T>) {
      if (call.op == Op::avg) average_ = exact_average<T>(call.ranks);
    }
  }

  DataPattern build(Count first, Count count, bool has_stamps) const {
    const Count length = chunk_length_;
    DataPattern pattern{{.datatype = fixed_width(call_.datatype),
                         .element_bytes = sizeof(T),
                         .count = count,
                         .chunk_length = length,
                         .phase = first % length,
                         .table_length = std::min(count, full_table_length)}};
    pattern.table.resize(pattern.shape.table_length * sizeof(T));
    const ColumnPart part = has_two_parts() ? ColumnPart::table : ColumnPart::whole;
    // A short range gets only the columns that it uses, one after the other.
    const bool is_packed = count <= full_table_length;
    for (Count i = 0; !is_packed && i < full_table_length; ++i) {
      store(&pattern.table[i * sizeof(T)], value(Stream::table, i, part));
    }
    pattern.chunks.reserve(pattern.shape.chunk_count());
    for (Count origin = -pattern.shape.phase; origin < count; origin += length) {
      PatternChunk& chunk = pattern.chunks.emplace_back(chunk_at((first + origin) / length));
      if (!is_packed) continue;
      for (Count i = std::max<Count>(origin, 0); i < std::min(origin + length, count); ++i) {
        store(&pattern.table[i * sizeof(T)], value(Stream::table, chunk.start + i - origin, part));
      }
      chunk.start = static_cast<std::int32_t>(origin);
    }
    if (has_stamps) pattern.stamps.resize(PatternView::stamp_count * sizeof(T));
    for (Count i = 0; has_stamps && i < PatternView::stamp_count; ++i) {
      store(&pattern.stamps[i * sizeof(T)], value(Stream::stamps, i, ColumnPart::whole));
    }
    return pattern;
  }

 private:
  enum class Stream : std::uint8_t { table, chunks, windows, stamps };

  static void store(void* to, T value) { std::memcpy(to, &value, sizeof(T)); }

  bool has_two_parts() const { return is_long_ && sizeof(T) >= 4; }

  std::uint64_t hash_at(Stream stream, Count index) const {
    return support::mix(support::mix(seed_, static_cast<std::uint64_t>(stream)), index);
  }

  T value(Stream stream, Count index, ColumnPart part) const {
    const ExactColumn<T> column(hash_at(stream, index), call_, average_, part);
    return T(is_reduced_ ? column.reduced(rank_) : column.moved(rank_));
  }

  PatternChunk chunk_at(Count index) const {
    const std::uint64_t hash = hash_at(Stream::windows, index);
    PatternChunk chunk{
        static_cast<std::int32_t>(is_long_ ? hash % window_starts : index * chunk_length_),
        static_cast<std::int16_t>(support::below(hash, PatternView::stamp_count)),
        index * chunk_length_ % block_length_ < chunk_length_};
    store(&chunk.factor, T(1));
    if (!has_two_parts()) return chunk;
    const bool multiplies =
        is_reduced_ && (call_.op == Op::prod || (call_.op == Op::avg && !std::is_integral_v<T>));
    store(multiplies ? &chunk.factor : &chunk.term,
          value(Stream::chunks, index, ColumnPart::chunk));
    return chunk;
  }

  const Call& call_;
  std::uint64_t seed_;
  int rank_;
  Count block_length_;
  Count chunk_length_;
  bool is_reduced_;
  bool is_long_;
  ExactAverage average_;
};

}  // namespace

bool ExactData::exists_for(const Call& call) {
  return call.op != Op::avg || with_element_type(call.datatype, [&]<class T>(T) {
           if constexpr (std::is_integral_v<T>) {
             return true;
           } else {
             return exact_average<T>(call.ranks).contributors > 0;
           }
         });
}

DataPattern ExactData::pattern(int rank, Count first, Count count) const {
  return with_element_type(call_.datatype, [&]<class T>(T) {
    return PatternBuilder<T>(call_, seed_, rank).build(first, count, has_stamps_);
  });
}

std::string format_element(Datatype datatype, const std::byte* element) {
  return with_element_type(datatype, [&]<class T>(T value) {
    std::memcpy(&value, element, sizeof(T));
    return fmt::format("{}", +static_cast<Arithmetic<T>>(value));
  });
}

}  // namespace collscope::measure
