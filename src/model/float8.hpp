// The two 8-bit floating-point types of Micikevicius et al., "FP8 Formats for Deep Learning"
// (2022), for the processor. Conversions round to nearest, ties to even, and saturate as CUDA's do.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace collscope {

/// `largest_bits` encodes the largest finite value. What lies above it is not a number, except for
/// an infinity where the fraction is zero.
template <int fraction_bits, int bias, std::uint8_t largest_bits>
class Float8 {
 public:
  static constexpr int digits = fraction_bits + 1;

  Float8() = default;
  explicit Float8(float value) : bits_(not_a_number) {
    if (std::isnan(value)) return;
    const float magnitude = std::min(std::abs(value), magnitude_of(largest_bits));
    const int exponent = std::max(std::ilogb(magnitude), least_exponent);
    // A fraction that rounds up to the next power of two carries into the exponent.
    const auto steps = std::lrint(std::ldexp(magnitude, fraction_bits - exponent));
    bits_ = ((exponent - least_exponent) * unit + steps) | (std::signbit(value) ? sign : 0);
  }
  explicit operator float() const {
    const int rest = bits_ & ~sign;
    if (rest > largest_bits && rest % unit != 0) return std::numeric_limits<float>::quiet_NaN();
    const float magnitude =
        rest > largest_bits ? std::numeric_limits<float>::infinity() : magnitude_of(rest);
    return (bits_ & sign) != 0 ? -magnitude : magnitude;
  }

 private:
  static constexpr int sign = 0x80;
  static constexpr int not_a_number = 0x7f;
  static constexpr int unit = 1 << fraction_bits;
  static constexpr int least_exponent = 1 - bias;

  static float magnitude_of(int bits) {
    const int binade = std::max(bits / unit - 1, 0);
    return std::ldexp(static_cast<float>(bits - binade * unit),
                      binade + least_exponent - fraction_bits);
  }

  std::uint8_t bits_;
};

using Float8E4M3 = Float8<3, 7, 0x7e>;
using Float8E5M2 = Float8<2, 15, 0x7b>;

}  // namespace collscope
