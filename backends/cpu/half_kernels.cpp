// Reductions of 16-bit floats, through float. That holds so many more digits that rounding twice
// gives the nearest half all the same.
#include <cstring>

#include "cpu/lanes.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace collscope::cpu {
namespace {

template <int bytes>
struct Lanes {
  using Bits [[gnu::vector_size(bytes)]] = std::uint32_t;
  using Floats [[gnu::vector_size(bytes)]] = float;
};

// Both formats convert in place between a float and a half in the upper 16 bits of its lane. The
// lower bits of a narrowed lane are left over.
struct BrainFormat {
  template <class L>
  [[gnu::always_inline]] static void widen(typename L::Bits& /*lanes*/) {}
  // A NaN that came from halves has no lower bits, so nothing carries into it.
  template <class L>
  [[gnu::always_inline]] static void narrow(typename L::Bits& lanes) {
    lanes += 0x7fffU + ((lanes >> 16U) & 1U);
  }
};

// This is the arithmetic of Float16 in model/half.hpp, without branches.
struct IeeeFormat {
  static constexpr std::uint32_t sign = 0x80000000;
  static constexpr std::uint32_t rebias = (127U - 15U) << 23U;

  template <class L>
  [[gnu::always_inline]] static void widen(typename L::Bits& lanes) {
    using Bits = typename L::Bits;
    using Floats = typename L::Floats;
    const Bits rest = (lanes & ~sign) >> 3U;
    const Bits normal = rest + rebias;
    const auto subnormal =
        reinterpret_cast<Bits>(reinterpret_cast<Floats>(normal + (1U << 23U)) - 0x1p-14F);
    const auto value = reinterpret_cast<Floats>(normal);
    lanes = (lanes & sign) | (value < 0x1p-14F  ? subnormal
                              : value < 0x1p16F ? normal
                                                : normal + rebias);
  }
  template <class L>
  [[gnu::always_inline]] static void narrow(typename L::Bits& lanes) {
    using Bits = typename L::Bits;
    const Bits wide = lanes & ~sign;
    const auto magnitude = reinterpret_cast<typename L::Floats>(wide);
    const Bits subnormal = reinterpret_cast<Bits>(magnitude + 0.5F) << 16U;
    const Bits normal = (wide - rebias + 0xfffU + ((wide >> 13U) & 1U)) << 3U;
    const Bits beyond = magnitude >= 65520.0F ? Bits{} + 0x7c000000U : Bits{} + 0x7fff0000U;
    lanes = (lanes & sign) | (magnitude < 0x1p-14F   ? subnormal
                              : magnitude < 65520.0F ? normal
                                                     : beyond);
  }
};

template <class Format, Op op, class L>
[[gnu::always_inline]] inline void combine_upper(typename L::Bits& a, typename L::Bits& b) {
  Format::template widen<L>(a);
  Format::template widen<L>(b);
  auto value = reinterpret_cast<typename L::Floats>(a);
  combine_into<op>(value, reinterpret_cast<typename L::Floats>(b));
  a = reinterpret_cast<typename L::Bits>(value);
  Format::template narrow<L>(a);
}

// Even and odd elements take turns in the lanes, which needs no shuffle.
template <class Format, Op op, int width>
[[gnu::always_inline]] inline void combine_halves(std::byte* to, const std::byte* left,
                                                  const std::byte* right, Count bytes) {
  using L = Lanes<width>;
  constexpr std::uint32_t upper = 0xffff0000;
  typename L::Bits a{};
  typename L::Bits b{};
  std::memcpy(&a, left, bytes);
  std::memcpy(&b, right, bytes);
  typename L::Bits even_a = a << 16U;
  typename L::Bits even_b = b << 16U;
  a &= upper;
  b &= upper;
  combine_upper<Format, op, L>(even_a, even_b);
  combine_upper<Format, op, L>(a, b);
  a = (a & upper) | even_a >> 16U;
  std::memcpy(to, &a, bytes);
}

template <class Format, Op op>
void portable_halves(std::byte* to, const std::byte* left, const std::byte* right, Count count) {
  Count i = 0;
  for (; i + 16 <= 2 * count; i += 16)
    combine_halves<Format, op, 16>(to + i, left + i, right + i, 16);
  if (i < 2 * count) combine_halves<Format, op, 16>(to + i, left + i, right + i, 2 * count - i);
}

#ifdef __x86_64__

template <class Format, Op op>
[[COLLSCOPE_AVX2]] void avx2_halves(std::byte* to, const std::byte* left, const std::byte* right,
                                    Count count) {
  constexpr bool is_ieee = std::is_same_v<Format, IeeeFormat>;
  constexpr Count step = is_ieee ? 16 : 32;
  Count i = 0;
  for (; i + step <= 2 * count; i += step) {
    if constexpr (is_ieee) {
      __m256 a = _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(left + i)));
      combine_into<op>(
          a, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(right + i))));
      _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i),
                       _mm256_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
    } else {
      combine_halves<Format, op, step>(to + i, left + i, right + i, step);
    }
  }
  _mm256_zeroupper();
  portable_halves<Format, op>(to + i, left + i, right + i, count - i / 2);
}

// It uses the masked conversions, since GCC 12 warns of an undefined value in the plain ones.
template <class Format, Op op>
[[COLLSCOPE_AVX512]] void avx512_halves(std::byte* to, const std::byte* left,
                                        const std::byte* right, Count count) {
  constexpr bool is_ieee = std::is_same_v<Format, IeeeFormat>;
  constexpr Count step = is_ieee ? 32 : 64;
  constexpr __mmask16 all = 0xffff;
  Count i = 0;
  for (; i + step <= 2 * count; i += step) {
    if constexpr (is_ieee) {
      __m512 a = _mm512_maskz_cvtph_ps(all, _mm256_loadu_epi16(left + i));
      combine_into<op>(a, _mm512_maskz_cvtph_ps(all, _mm256_loadu_epi16(right + i)));
      _mm256_storeu_epi16(to + i, _mm512_maskz_cvtps_ph(all, a, _MM_FROUND_TO_NEAREST_INT));
    } else {
      combine_halves<Format, op, step>(to + i, left + i, right + i, step);
    }
  }
  _mm256_zeroupper();
  portable_halves<Format, op>(to + i, left + i, right + i, count - i / 2);
}

#elif defined(__aarch64__)

template <Op op>
void neon_halves(std::byte* to, const std::byte* left, const std::byte* right, Count count) {
  const auto widened = [](const std::byte* from) {
    return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(reinterpret_cast<const std::uint8_t*>(from))));
  };
  Count i = 0;
  for (; i + 8 <= 2 * count; i += 8) {
    float32x4_t a = widened(left + i);
    combine_into<op>(a, widened(right + i));
    vst1_u8(reinterpret_cast<std::uint8_t*>(to + i), vreinterpret_u8_f16(vcvt_f16_f32(a)));
  }
  portable_halves<IeeeFormat, op>(to + i, left + i, right + i, count - i / 2);
}

#endif

template <class Format, Op op>
ReduceKernel half_kernel_for([[maybe_unused]] InstructionSet set) {
#ifdef __x86_64__
  if (set == InstructionSet::avx512) return avx512_halves<Format, op>;
  if (set == InstructionSet::avx2) return avx2_halves<Format, op>;
#elif defined(__aarch64__)
  if (std::is_same_v<Format, IeeeFormat>) return neon_halves<op>;
#endif
  return portable_halves<Format, op>;
}

}  // namespace

ReduceKernel half_kernel(Datatype datatype, Op op, InstructionSet set) {
  const auto of_format = [&]<class Format>(Format) {
    const std::array kernels{
        half_kernel_for<Format, Op::sum>(set), half_kernel_for<Format, Op::prod>(set),
        half_kernel_for<Format, Op::min>(set), half_kernel_for<Format, Op::max>(set)};
    return kernels.at(static_cast<std::size_t>(op));
  };
  return datatype == Datatype::float16 ? of_format(IeeeFormat{}) : of_format(BrainFormat{});
}

}  // namespace collscope::cpu
