#include "measure/host_pattern.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace collscope::measure {
namespace {

template <class T>
T load_element(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

// The compiler's generic vectors are used, since -O2 does not vectorise a loop of unknown length.
template <class T>
void scale_and_raise(std::byte* to, const std::byte* from, Count count, T factor, T term) {
  using Vector [[gnu::vector_size(16)]] = T;
  const Count bytes = count * Count{sizeof(T)};
  Count at = 0;
  for (; at + Count{sizeof(Vector)} <= bytes; at += sizeof(Vector)) {
    Vector values;
    std::memcpy(&values, from + at, sizeof values);
    values = values * factor + term;
    std::memcpy(to + at, &values, sizeof values);
  }
  for (; at < bytes; at += sizeof(T)) {
    const T value = load_element<T>(from + at) * factor + term;
    std::memcpy(to + at, &value, sizeof value);
  }
}

// Calls `visit(first, count, elements)` for consecutive pieces of the pattern, until it returns
// false. A stamp is a piece of its own.
template <class T, class Visitor>
void for_each_piece(const PatternView& pattern, Visitor visit) {
  constexpr Count size = sizeof(T);
  // NOLINTNEXTLINE(*-member-init): clearing it would cost more than a short comparison
  alignas(64) std::array<std::byte, PatternView::longest_chunk * size> computed;
  const PatternChunk* chunk = pattern.chunks;
  for (Count origin = -pattern.phase; origin < pattern.count;
       origin += pattern.chunk_length, ++chunk) {
    Count first = std::max<Count>(origin, 0);
    if (pattern.part == PatternPart::leads && !chunk->is_lead) continue;
    if (pattern.stamps != nullptr && first == origin) {
      const Count turn = pattern.turn.stamps + (chunk->is_lead ? pattern.turn.leads : 0);
      const Count stamp = (chunk->stamp + turn) % PatternView::stamp_count;
      if (!visit(first++, 1, pattern.stamps + stamp * size)) return;
    }
    const Count count = std::min(origin + pattern.chunk_length, pattern.count) - first;
    if (pattern.part != PatternPart::all || count == 0) continue;
    const std::byte* elements = pattern.table + (chunk->start + first - origin) * size;
    if constexpr (size >= 4) {
      const T factor = load_element<T>(&chunk->factor);
      const T term = load_element<T>(&chunk->term);
      if (factor != 1 || term != 0) {
        scale_and_raise(computed.data(), elements, count, factor, term);
        elements = computed.data();
      }
    }
    if (!visit(first, count, elements)) return;
  }
}

void copy_complement(std::byte* to, const std::byte* from, Count bytes) {
  using Vector [[gnu::vector_size(16)]] = std::uint64_t;
  Count at = 0;
  for (; at + Count{sizeof(Vector)} <= bytes; at += sizeof(Vector)) {
    Vector bits;
    std::memcpy(&bits, from + at, sizeof bits);
    bits = ~bits;
    std::memcpy(to + at, &bits, sizeof bits);
  }
  for (; at < bytes; ++at) to[at] = ~from[at];
}

}  // namespace

void write_pattern(std::byte* to, const PatternView& pattern) {
  with_pattern_type(pattern, [&]<class T>(T) {
    constexpr Count size = sizeof(T);
    const Count pitch = size * pattern.stride;
    const auto copy = [&](std::byte* place, const std::byte* from, Count bytes) {
      pattern.is_complemented ? copy_complement(place, from, bytes)
                              : void(std::memcpy(place, from, bytes));
    };
    for_each_piece<T>(pattern, [&](Count first, Count count, const std::byte* elements) {
      if (pattern.stride == 1 && count > 1) {
        copy(to + first * size, elements, count * size);
        return true;
      }
      for (Count i = 0; i < count; ++i) copy(to + (first + i) * pitch, elements + i * size, size);
      return true;
    });
  });
}

std::optional<Count> find_pattern_mismatch(const std::byte* memory, const PatternView& pattern) {
  std::optional<Count> mismatch;
  with_pattern_type(pattern, [&]<class T>(T) {
    constexpr Count size = sizeof(T);
    const Count pitch = size * pattern.stride;
    for_each_piece<T>(pattern, [&](Count first, Count count, const std::byte* elements) {
      const std::byte* place = memory + first * pitch;
      if (pattern.stride == 1 && count > 1 && std::memcmp(place, elements, count * size) == 0) {
        return true;
      }
      for (Count i = 0; i < count && !mismatch; ++i, place += pitch) {
        if (std::memcmp(place, elements + i * size, size) != 0) mismatch = place - memory;
        for (Count at = size; pattern.checks_gaps && at < pitch && !mismatch; ++at) {
          if (place[at] != pattern.gap) mismatch = place + at - memory;
        }
      }
      return !mismatch;
    });
  });
  return mismatch;
}

std::vector<StampPlace> list_stamps(PatternView pattern) {
  std::vector<StampPlace> places;
  pattern.part = PatternPart::stamps;
  with_pattern_type(pattern, [&]<class T>(T) {
    for_each_piece<T>(pattern, [&](Count element, Count, const std::byte* stamp) {
      places.push_back({element, static_cast<int>((stamp - pattern.stamps) / Count{sizeof(T)})});
      return true;
    });
  });
  return places;
}

}  // namespace collscope::measure
