// The two 16-bit floating-point types, for the processor. Conversions round to nearest, ties to
// even.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace collscope {

/// The upper half of a float.
class BFloat16 {
 public:
  static constexpr int digits = 8;

  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    bits_ = std::isnan(value) ? 0x7fffU : (wide + 0x7fffU + ((wide >> 16U) & 1U)) >> 16U;
  }
  explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits_} << 16U); }

 private:
  std::uint16_t bits_;
};

/// IEEE 754's binary16.
class Float16 {
 public:
  static constexpr int digits = 11;

  Float16() = default;
  explicit Float16(float value) {
    const float magnitude = std::abs(value);
    const auto wide = std::bit_cast<std::uint32_t>(magnitude);
    std::uint32_t narrow = 0;
    if (!(magnitude < 65520.0F)) {
      narrow = std::isnan(value) ? 0x7fffU : infinity;
    } else if (magnitude < 0x1p-14F) {
      // Next to one half, floats are as far apart as subnormal halves, so this addition rounds.
      narrow = std::bit_cast<std::uint32_t>(magnitude + 0.5F) - std::bit_cast<std::uint32_t>(0.5F);
    } else {
      narrow = (wide - rebias + 0xfffU + ((wide >> 13U) & 1U)) >> 13U;
    }
    bits_ = narrow | (std::signbit(value) ? sign : 0U);
  }
  explicit operator float() const {
    const std::uint32_t rest = bits_ & ~sign;
    const float magnitude = rest >= infinity ? std::bit_cast<float>(0x7f800000U | rest << 13U)
                            : rest < 0x400U  ? static_cast<float>(rest) * 0x1p-24F
                                             : std::bit_cast<float>((rest << 13U) + rebias);
    return (bits_ & sign) != 0 ? -magnitude : magnitude;
  }

 private:
  static constexpr std::uint32_t sign = 0x8000;
  static constexpr std::uint32_t infinity = 0x7c00;
  static constexpr std::uint32_t rebias = (127U - 15U) << 23U;
  std::uint16_t bits_;
};

/// The type in which elements of type T are computed with.
template <class T>
using Arithmetic = std::conditional_t<std::is_class_v<T>, float, T>;

/// The binary digits that a value of type T holds exactly.
template <class T>
constexpr int exact_digits() {
  if constexpr (std::is_class_v<T>) return T::digits;
  return std::numeric_limits<Arithmetic<T>>::digits;
}

}  // namespace collscope
