#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstring>
#include <type_traits>
#include <utility>

#include "gpu/cuda/kernels.hpp"

namespace collscope::gpu {
namespace {

// The floats of 8 and 16 bits are computed with as floats of 32.
template <class T>
constexpr bool is_narrow_float = std::is_class_v<T>;

__device__ Count first_index() {
  return Count{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ Count index_stride() {
  return Count{gridDim.x} * blockDim.x;
}

// Integers wrap round, as on the processor.
template <Op op, class T>
__device__ T combined(T a, T b) {
  if constexpr (is_narrow_float<T>) {
    return T(combined<op>(static_cast<float>(a), static_cast<float>(b)));
  } else if constexpr (op == Op::min || op == Op::max) {
    return (op == Op::min ? b < a : b > a) ? b : a;
  } else if constexpr (std::is_floating_point_v<T>) {
    return op == Op::sum ? a + b : a * b;
  } else {
    using Wide = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    const Wide x = a;
    const Wide y = b;
    if constexpr (op == Op::sum || op == Op::prod) {
      return static_cast<T>(op == Op::sum ? x + y : x * y);
    }
    return static_cast<T>(op == Op::band ? x & y : op == Op::bor ? x | y : x ^ y);
  }
}

// One load or store.
template <class T>
struct alignas(bytes_per_thread) Pack {
  static constexpr int size = bytes_per_thread / sizeof(T);
  T elements[size];
};

// The GPU converts two 8-bit floats in one instruction, and conversions would otherwise be the
// limit.
template <Op op, class T>
__device__ void combine_packs(Pack<T>& a, const Pack<T>& b) {
  if constexpr (is_narrow_float<T> && sizeof(T) == 1) {
    using Pair =
        std::conditional_t<std::is_same_v<T, __nv_fp8_e4m3>, __nv_fp8x2_e4m3, __nv_fp8x2_e5m2>;
    const auto pair_at = [](const T* first) {
      Pair pair;
      memcpy(&pair.__x, first, sizeof pair);
      return static_cast<float2>(pair);
    };
    for (int e = 0; e < Pack<T>::size; e += 2) {
      const float2 x = pair_at(&a.elements[e]);
      const float2 y = pair_at(&b.elements[e]);
      const Pair result(float2{combined<op>(x.x, y.x), combined<op>(x.y, y.y)});
      memcpy(static_cast<void*>(&a.elements[e]), &result.__x, sizeof result);
    }
  } else {
    for (int e = 0; e < Pack<T>::size; ++e) {
      a.elements[e] = combined<op>(a.elements[e], b.elements[e]);
    }
  }
}

// Packs serve the middle, if the three are equally far from alignment, and single elements the
// ends.
template <class T, Op op>
__global__ void reduce(KernelArguments k) {
  auto* to = reinterpret_cast<T*>(k.to);
  const auto* left = reinterpret_cast<const T*>(k.left);
  const auto* right = reinterpret_cast<const T*>(k.right);
  const auto gap = [](const void* p) {
    return -reinterpret_cast<std::uintptr_t>(p) % bytes_per_thread;
  };
  Count head = gap(to) / sizeof(T);
  if (gap(left) != gap(to) || gap(right) != gap(to) || head > k.count) head = k.count;
  const Count packs = (k.count - head) / Pack<T>::size;

  for (Count i = first_index(); i < packs; i += index_stride()) {
    Pack<T> a = reinterpret_cast<const Pack<T>*>(left + head)[i];
    const Pack<T> b = reinterpret_cast<const Pack<T>*>(right + head)[i];
    combine_packs<op>(a, b);
    reinterpret_cast<Pack<T>*>(to + head)[i] = a;
  }
  const Count packed = packs * Pack<T>::size;
  for (Count i = first_index(); i < k.count - packed; i += index_stride()) {
    const Count at = i < head ? i : i + packed;
    to[at] = combined<op>(left[at], right[at]);
  }
}

template <class T>
__global__ void divide(KernelArguments k) {
  using Wide =
      std::conditional_t<is_narrow_float<T>, float,
                         std::conditional_t<std::is_integral_v<T> && sizeof(T) < 4, int, T>>;
  auto* elements = reinterpret_cast<T*>(k.to);
  for (Count i = first_index(); i < k.count; i += index_stride()) {
    elements[i] = T(static_cast<Wide>(elements[i]) / static_cast<Wide>(k.parameter));
  }
}

__global__ void fill(KernelArguments k) {
  for (Count i = first_index(); i < k.count; i += index_stride()) k.to[i] = k.left[i % k.parameter];
}

__global__ void compare(KernelArguments k) {
  for (Count i = first_index(); i < k.count; i += index_stride()) {
    if (k.right[i] == k.left[i % k.parameter]) continue;
    atomicMin(reinterpret_cast<unsigned long long*>(k.to), static_cast<unsigned long long>(i));
    return;
  }
}

// Elements are written and compared as unsigned integers, since a float's bits must match too.
template <class T>
using BitsOf = std::conditional_t<std::is_integral_v<T>, T,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <class T>
__device__ BitsOf<T> pattern_bits(const measure::PatternView& pattern, Count index) {
  const measure::PatternChunk chunk =
      pattern.chunks[(pattern.phase + index) / pattern.chunk_length];
  const Count position = (pattern.phase + index) % pattern.chunk_length;
  if (pattern.stamps != nullptr && position == 0) {
    const Count turn = pattern.turn.stamps + (chunk.is_lead ? pattern.turn.leads : 0);
    const Count stamp = (chunk.stamp + turn) % measure::PatternView::stamp_count;
    return reinterpret_cast<const BitsOf<T>*>(pattern.stamps)[stamp];
  }
  T value = reinterpret_cast<const T*>(pattern.table)[chunk.start + position];
  if constexpr (sizeof(T) >= 4) {
    T factor;
    T term;
    memcpy(&factor, &chunk.factor, sizeof(T));
    memcpy(&term, &chunk.term, sizeof(T));
    value = value * factor + term;
  }
  BitsOf<T> bits;
  memcpy(&bits, &value, sizeof(T));
  return bits;
}

// The element that is the i-th piece of work, or a negative number if that piece is empty.
__device__ Count element_index(const measure::PatternView& pattern, Count i) {
  if (pattern.part == measure::PatternPart::all) return i;
  const bool is_touched =
      pattern.stamps != nullptr &&
      (pattern.part == measure::PatternPart::stamps || pattern.chunks[i].is_lead);
  return is_touched ? i * pattern.chunk_length - pattern.phase : -1;
}

template <class T>
__global__ void write_elements(KernelArguments k) {
  const measure::PatternView& pattern = k.pattern;
  for (Count i = first_index(); i < k.count; i += index_stride()) {
    const Count index = element_index(pattern, i);
    if (index < 0) continue;
    const BitsOf<T> bits = pattern_bits<T>(pattern, index);
    reinterpret_cast<BitsOf<T>*>(k.to)[index * pattern.stride] =
        pattern.is_complemented ? static_cast<BitsOf<T>>(~bits) : bits;
  }
}

template <class T>
__global__ void compare_elements(KernelArguments k) {
  const measure::PatternView& pattern = k.pattern;
  const Count pitch = Count{sizeof(T)} * pattern.stride;
  for (Count i = first_index(); i < k.count; i += index_stride()) {
    const Count index = element_index(pattern, i);
    if (index < 0) continue;
    const std::byte* place = k.right + index * pitch;
    Count at = 0;
    if (*reinterpret_cast<const BitsOf<T>*>(place) == pattern_bits<T>(pattern, index)) {
      at = pattern.checks_gaps ? Count{sizeof(T)} : pitch;
      while (at < pitch && place[at] == pattern.gap) ++at;
    }
    if (at == pitch) continue;
    atomicMin(reinterpret_cast<unsigned long long*>(k.to),
              static_cast<unsigned long long>(index * pitch + at));
    return;
  }
}

// Signed integers share the kernels of `Bits` wherever the bits come out the same.
template <class T, class Bits = T>
struct KernelsOf {
  static Kernel reduction(Op op) {
    if (op == Op::min) return reduce<T, Op::min>;
    if (op == Op::max) return reduce<T, Op::max>;
    if (op == Op::sum || op == Op::avg) return reduce<Bits, Op::sum>;
    if (op == Op::prod) return reduce<Bits, Op::prod>;
    if constexpr (std::is_integral_v<T>) {
      if (op == Op::band) return reduce<Bits, Op::band>;
      if (op == Op::bor) return reduce<Bits, Op::bor>;
      if (op == Op::bxor) return reduce<Bits, Op::bxor>;
    }
    return nullptr;
  }
  static std::pair<Kernel, Kernel> both(Op op) { return {reduction(op), divide<T>}; }
};

std::pair<Kernel, Kernel> reduction_and_division(Datatype datatype, Op op) {
  using namespace std;
  // In the order of Datatype.
  const array tables{KernelsOf<int8_t, uint8_t>::both,
                     KernelsOf<int16_t, uint16_t>::both,
                     KernelsOf<int32_t, uint32_t>::both,
                     KernelsOf<int64_t, uint64_t>::both,
                     KernelsOf<uint8_t>::both,
                     KernelsOf<uint16_t>::both,
                     KernelsOf<uint32_t>::both,
                     KernelsOf<uint64_t>::both,
                     KernelsOf<float>::both,
                     KernelsOf<double>::both,
                     KernelsOf<__half>::both,
                     KernelsOf<__nv_bfloat16>::both,
                     KernelsOf<__nv_fp8_e4m3>::both,
                     KernelsOf<__nv_fp8_e5m2>::both};
  return tables.at(static_cast<size_t>(datatype))(op);
}

}  // namespace

Kernel reduction_kernel(Datatype datatype, Op op) {
  return reduction_and_division(datatype, op).first;
}

Kernel division_kernel(Datatype datatype) {
  return reduction_and_division(datatype, Op::sum).second;
}

Kernel fill_kernel() {
  return fill;
}

Kernel comparison_kernel() {
  return compare;
}

Kernel pattern_write_kernel(const measure::PatternView& pattern) {
  return measure::with_pattern_type(
      pattern, [](auto zero) -> Kernel { return write_elements<decltype(zero)>; });
}

Kernel pattern_comparison_kernel(const measure::PatternView& pattern) {
  return measure::with_pattern_type(
      pattern, [](auto zero) -> Kernel { return compare_elements<decltype(zero)>; });
}

}  // namespace collscope::gpu
