#include "model/float8.hpp"

#include <bit>

#include "support.hpp"

namespace collscope {
namespace {

template <class T>
void check_float8(int largest_bits, float largest, float smallest) {
  const auto rounded = [](float value) { return int{std::bit_cast<std::uint8_t>(T(value))}; };
  const auto value_of = [](int bits) {
    return static_cast<float>(std::bit_cast<T>(static_cast<std::uint8_t>(bits)));
  };
  EXPECT_EQ(value_of(1), smallest);
  EXPECT_EQ(value_of(largest_bits), largest);
  for (int bits = 0; bits < largest_bits; ++bits) {
    const float middle = (value_of(bits) + value_of(bits + 1)) / 2;
    ASSERT_EQ(rounded(-value_of(bits)), bits | 0x80);
    ASSERT_EQ(rounded(middle), bits + bits % 2);
    ASSERT_EQ(rounded(std::nextafter(middle, INFINITY)), bits + 1);
  }
  EXPECT_EQ(rounded(INFINITY), largest_bits);
  EXPECT_TRUE(std::isnan(value_of(rounded(NAN))));
}

TEST(Float8, EveryValueSurvivesAFloatAndTiesGoToEven) {
  check_float8<Float8E4M3>(0x7e, 448, 0x1p-9F);
  check_float8<Float8E5M2>(0x7b, 57344, 0x1p-16F);
  EXPECT_EQ(static_cast<float>(std::bit_cast<Float8E5M2>(std::uint8_t{0x7c})), INFINITY);
}

}  // namespace
}  // namespace collscope
