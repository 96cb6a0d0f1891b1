#include "cpu/reduce_kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <type_traits>

#include "cpu/lanes.hpp"
#include "model/element.hpp"

namespace collscope::cpu {
namespace {

template <class T, Op op, int bytes>
[[gnu::always_inline]] inline void combine(std::byte* to, const std::byte* left,
                                           const std::byte* right) {
  using Vector [[gnu::vector_size(bytes)]] = T;
  Vector a;
  Vector b;
  std::memcpy(&a, left, bytes);
  std::memcpy(&b, right, bytes);
  combine_into<op>(a, b);
  std::memcpy(to, &a, bytes);
}

template <class T, Op op, int width>
[[gnu::always_inline]] inline void combine_all(std::byte* to, const std::byte* left,
                                               const std::byte* right, Count count) {
  constexpr Count element = sizeof(T);
  const Count bytes = count * element;
  Count i = 0;
  for (; i + width <= bytes; i += width) combine<T, op, width>(to + i, left + i, right + i);
  for (; i + 16 <= bytes; i += 16) combine<T, op, 16>(to + i, left + i, right + i);
  for (; i < bytes; i += element) combine<T, op, element>(to + i, left + i, right + i);
}

template <class T, Op op>
void portable(std::byte* to, const std::byte* left, const std::byte* right, Count count) {
  combine_all<T, op, 16>(to, left, right, count);
}

#ifdef __x86_64__
template <class T, Op op>
[[COLLSCOPE_AVX2]] void avx2(std::byte* to, const std::byte* left, const std::byte* right,
                             Count count) {
  combine_all<T, op, 32>(to, left, right, count);
}

template <class T, Op op>
[[COLLSCOPE_AVX512]] void avx512(std::byte* to, const std::byte* left, const std::byte* right,
                                 Count count) {
  combine_all<T, op, 64>(to, left, right, count);
}
#endif

// An 8-bit float has so few values that a table holds the result for every pair.
template <class T, Op op>
void by_table(std::byte* to, const std::byte* left, const std::byte* right, Count count) {
  static const auto table = [] {
    std::array<std::byte, 1U << 16U> results{};
    for (std::size_t pair = 0; pair < results.size(); ++pair) {
      auto a = static_cast<float>(std::bit_cast<T>(static_cast<std::uint8_t>(pair >> 8U)));
      combine_into<op>(a, static_cast<float>(std::bit_cast<T>(static_cast<std::uint8_t>(pair))));
      results[pair] = std::bit_cast<std::byte>(T(a));
    }
    return results;
  }();
  std::transform(left, left + count, right, to, [](std::byte a, std::byte b) {
    return table[std::to_integer<std::size_t>(a) << 8U | std::to_integer<std::size_t>(b)];
  });
}

template <class T, Op op>
ReduceKernel kernel_for([[maybe_unused]] InstructionSet set) {
  if constexpr (!std::is_integral_v<T> && op >= Op::band) {
    return nullptr;
  } else if constexpr (std::is_class_v<T> && sizeof(T) == 1) {
    return by_table<T, op>;
  } else if constexpr (std::is_class_v<T>) {
    return half_kernel(std::is_same_v<T, Float16> ? Datatype::float16 : Datatype::bfloat16, op,
                       set);
  } else if constexpr (std::is_integral_v<T> && std::is_signed_v<T> && op != Op::min &&
                       op != Op::max) {
    // Unsigned arithmetic gives the same bits, and its overflow is defined.
    return kernel_for<std::make_unsigned_t<T>, op>(set);
  } else {
#ifdef __x86_64__
    if (set == InstructionSet::avx512) return avx512<T, op>;
    if (set == InstructionSet::avx2) return avx2<T, op>;
#endif
    return portable<T, op>;
  }
}

}  // namespace

std::string_view name_of(InstructionSet set) {
  constexpr std::array names{"portable", "avx2", "avx512"};
  return names.at(static_cast<std::size_t>(set));
}

std::vector<InstructionSet> available_instruction_sets() {
  std::vector sets{InstructionSet::portable};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) sets.push_back(InstructionSet::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    sets.push_back(InstructionSet::avx512);
  }
#endif
  return sets;
}

ReduceKernel reduce_kernel(Datatype datatype, Op op, InstructionSet set) {
  return with_element_type(datatype, [&]<class T>(T) {
    const std::array kernels{kernel_for<T, Op::sum>(set),  kernel_for<T, Op::prod>(set),
                             kernel_for<T, Op::min>(set),  kernel_for<T, Op::max>(set),
                             kernel_for<T, Op::band>(set), kernel_for<T, Op::bor>(set),
                             kernel_for<T, Op::bxor>(set), kernel_for<T, Op::sum>(set)};
    return kernels.at(static_cast<std::size_t>(op));
  });
}

}  // namespace collscope::cpu
