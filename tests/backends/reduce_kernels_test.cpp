#include "cpu/reduce_kernels.hpp"

#include <algorithm>
#include <random>
#include <span>

#include <gtest/gtest.h>

#include "model/element.hpp"

namespace collscope {
namespace {

template <class T>
requires std::is_arithmetic_v<T> T apply(Op op, T a, T b) {
  if (op == Op::avg) op = Op::sum;
  if (op == Op::min) return std::min(a, b);
  if (op == Op::max) return std::max(a, b);
  if constexpr (std::is_floating_point_v<T>) {
    return op == Op::sum ? a + b : a * b;
  } else {
    const auto x = static_cast<std::uint64_t>(std::make_unsigned_t<T>(a));
    const auto y = static_cast<std::uint64_t>(std::make_unsigned_t<T>(b));
    const std::array results{x + y, x * y, x, x, x & y, x | y, x ^ y};
    return static_cast<T>(results.at(static_cast<std::size_t>(op)));
  }
}

template <class T>
requires std::is_class_v<T> T apply(Op op, T a, T b) {
  return T(apply(op, static_cast<float>(a), static_cast<float>(b)));
}

// Every tail length, off the vector alignment, into either operand or neither.
template <class T>
void check_kernel(cpu::ReduceKernel kernel, Op op) {
  std::mt19937_64 random(5);
  for (int count = 0; count < 150; ++count) {
    std::array<std::vector<T>, 3> vectors;
    for (std::vector<T>& values : vectors) {
      std::generate_n(std::back_inserter(values), count + 2, [&] {
        const auto drawn = static_cast<std::int64_t>(random());
        return T(static_cast<Arithmetic<T>>(std::is_class_v<T> ? drawn % 3000 : drawn));
      });
    }
    const int target = count % 3;
    std::vector<T> expected = vectors.at(target);
    for (int i = 1; i <= count; ++i) expected[i] = apply(op, vectors[0][i], vectors[1][i]);
    const auto at = [&](int v) { return reinterpret_cast<std::byte*>(&vectors.at(v)[1]); };
    kernel(at(target), at(0), at(1), count);
    ASSERT_TRUE(std::ranges::equal(std::as_bytes(std::span(vectors.at(target))),
                                   std::as_bytes(std::span(expected))))
        << count;
  }
}

TEST(Halves, EveryValueSurvivesAFloatAndTiesGoToEven) {
  const auto check = []<class Half>(Half /*type*/, std::uint16_t infinity) {
    const auto rounded = [](float value) { return std::bit_cast<std::uint16_t>(Half(value)); };
    const auto value_of = [](int bits) {
      return static_cast<float>(std::bit_cast<Half>(static_cast<std::uint16_t>(bits)));
    };
    for (int bits = 0; bits < infinity - 1; ++bits) {
      const float middle = value_of(bits) + (value_of(bits + 1) - value_of(bits)) / 2;
      ASSERT_EQ(rounded(-value_of(bits)), bits | 0x8000);
      ASSERT_EQ(rounded(middle), bits + bits % 2);
      ASSERT_EQ(rounded(std::nextafter(middle, INFINITY)), bits + 1);
    }
    EXPECT_EQ(value_of(infinity), INFINITY);
    EXPECT_EQ(rounded(3.4e38F), infinity);
    EXPECT_TRUE(std::isnan(value_of(rounded(NAN))));
  };
  check(Float16{}, 0x7c00);
  check(BFloat16{}, 0x7f80);
  EXPECT_EQ(std::bit_cast<std::uint16_t>(Float16(1.5F)), 0x3e00);
}

// Every value, subnormals and infinities among them, against some that are far and near.
template <class Half>
void check_all_halves(cpu::ReduceKernel kernel, Op op) {
  std::vector<Half> values(1 << 16);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = std::bit_cast<Half>(static_cast<std::uint16_t>(i));
  for (const int shift : {1, 2711, 32768, 47001}) {
    std::vector<Half> others = values;
    std::rotate(others.begin(), others.begin() + shift, others.end());
    std::vector<Half> results(values.size());
    const auto bytes = [](std::vector<Half>& of) {
      return reinterpret_cast<std::byte*>(of.data());
    };
    kernel(bytes(results), bytes(values), bytes(others), std::ssize(values));
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Half expected = apply(op, values[i], others[i]);
      if (std::isnan(static_cast<float>(expected)) && std::isnan(static_cast<float>(results[i])))
        continue;
      ASSERT_EQ(std::bit_cast<std::uint16_t>(results[i]), std::bit_cast<std::uint16_t>(expected))
          << i;
    }
  }
}

TEST(ReduceKernels, HalvesRoundAsTheScalarTypesDo) {
  for (const cpu::InstructionSet set : cpu::available_instruction_sets()) {
    for (const Op op : {Op::sum, Op::prod, Op::min, Op::max}) {
      SCOPED_TRACE(testing::Message() << name_of(set) << " " << name_of(op));
      check_all_halves<Float16>(cpu::reduce_kernel(Datatype::float16, op, set), op);
      check_all_halves<BFloat16>(cpu::reduce_kernel(Datatype::bfloat16, op, set), op);
    }
  }
}

TEST(ReduceKernels, EveryInstructionSetAgreesWithScalarArithmetic) {
  for (const cpu::InstructionSet set : cpu::available_instruction_sets()) {
    for (const Datatype datatype : fixed_width_datatypes) {
      for (const Op op : all_ops) {
        SCOPED_TRACE(testing::Message()
                     << name_of(set) << " " << name_of(datatype) << " " << name_of(op));
        const cpu::ReduceKernel kernel = cpu::reduce_kernel(datatype, op, set);
        ASSERT_EQ(kernel != nullptr, is_defined_on(op, datatype));
        if (kernel == nullptr) continue;
        with_element_type(datatype, [&]<class T>(T) { check_kernel<T>(kernel, op); });
      }
    }
  }
}

}  // namespace
}  // namespace collscope
