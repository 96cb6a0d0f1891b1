#include "measure/exact_data.hpp"

#include <cmath>
#include <cstring>
#include <numeric>
#include <set>
#include <span>

#include "cpu/reduce_kernels.hpp"
#include "measure/host_pattern.hpp"
#include "model/element.hpp"
#include "support.hpp"
#include "support/random.hpp"

namespace collscope::measure {
namespace {

constexpr Count elements = 48;

// A vector of this length is built from a table and chunks.
constexpr Count many_elements = 1 << 18;

// The elements around the start of a chunk, which is a stamp; or all of a short vector.
std::vector<std::byte> vector_of(const Call& call, int rank) {
  const Count first = call.count > elements ? 5 * PatternView::longest_chunk - elements / 2 : 0;
  std::vector<std::byte> bytes(elements * size_bytes(call.datatype));
  write_pattern(bytes.data(), ExactData(call, 9, true).pattern(rank, first, elements).view());
  return bytes;
}

std::vector<std::byte> reduce_in_order(const Call& call, const std::vector<int>& ranks) {
  std::vector<std::byte> total = vector_of(call, ranks[0]);
  const cpu::ReduceKernel kernel = cpu::reduce_kernel(call.datatype, call.op);
  for (std::size_t i = 1; i < ranks.size(); ++i) {
    kernel(total.data(), total.data(), vector_of(call, ranks[i]).data(), elements);
  }
  return total;
}

template <class Check>
void for_every_reduction(std::initializer_list<int> rank_counts, Check check) {
  for (const Datatype datatype : fixed_width_datatypes) {
    for (const Op op : all_ops) {
      for (const int ranks : rank_counts) {
        if (!is_defined_on(op, datatype) || op == Op::avg) continue;
        std::vector<int> order(ranks);
        std::iota(order.begin(), order.end(), 0);
        support::shuffle(order, ranks);
        for (const Count count : {elements, many_elements}) {
          const Call call{.ranks = ranks, .datatype = datatype, .op = op, .count = count};
          SCOPED_TRACE(describe(call));
          check(call, order);
        }
      }
    }
  }
}

TEST(ExactData, AnyOrderOfOperandsGivesTheClosedForm) {
  for_every_reduction({1, 2, 7, 64, 1000}, [](const Call& call, const std::vector<int>& order) {
    EXPECT_TRUE(reduce_in_order(call, order) == vector_of(call, ExactData::all_ranks));
  });
}

TEST(ExactData, AMissingRankChangesTheResult) {
  for_every_reduction({2, 7}, [](const Call& call, std::vector<int> order) {
    order.pop_back();
    EXPECT_FALSE(reduce_in_order(call, order) == vector_of(call, ExactData::all_ranks));
  });
}

TEST(ExactData, NarrowSumsAndProductsNeverLeaveTheirType) {
  for (const Op op : {Op::sum, Op::prod}) {
    const Call call{.ranks = 500, .datatype = Datatype::int8, .op = op, .count = elements};
    std::vector<double> magnitude(elements, op == Op::sum ? 0 : 1);
    for (int rank = 0; rank < call.ranks; ++rank) {
      const std::vector<std::byte> input = vector_of(call, rank);
      for (Count i = 0; i < elements; ++i) {
        const int value = std::abs(static_cast<std::int8_t>(input[i]));
        magnitude[i] = op == Op::sum ? magnitude[i] + value : magnitude[i] * value;
      }
    }
    EXPECT_THAT(magnitude, testing::Each(testing::Le(127)));
  }
}

TEST(ExactData, SumsAndProductsOfFloatsStayExactAmongManyRanks) {
  constexpr int ranks = 20'000;
  std::vector<int> order(ranks);
  std::iota(order.begin(), order.end(), 0);
  support::shuffle(order, 1);
  for (const Datatype datatype : {Datatype::float32, Datatype::float16, Datatype::bfloat16}) {
    for (const Op op : {Op::sum, Op::prod}) {
      const Call call{.ranks = ranks, .datatype = datatype, .op = op, .count = many_elements};
      EXPECT_TRUE(reduce_in_order(call, order) == vector_of(call, ExactData::all_ranks))
          << describe(call);
    }
  }
}

int fractions_in(const Call& call, int rank) {
  const std::vector<std::byte> bytes = vector_of(call, rank);
  return with_element_type(call.datatype, [&]<class T>(T element) {
    int fractions = 0;
    for (Count i = 0; i < elements; ++i) {
      std::memcpy(&element, &bytes[i * sizeof(T)], sizeof(T));
      const auto value = static_cast<double>(static_cast<Arithmetic<T>>(element));
      fractions += value != std::trunc(value) ? 1 : 0;
    }
    return fractions;
  });
}

TEST(ExactData, FloatsOf16BitsAndMoreHaveFractions) {
  for (const Datatype datatype : fixed_width_datatypes) {
    for (const Op op : all_ops) {
      if (is_integer(datatype) || size_bytes(datatype) == 1 || !is_defined_on(op, datatype))
        continue;
      for (const int ranks : {2, 1024}) {
        const Call call{.ranks = ranks, .datatype = datatype, .op = op, .count = elements};
        EXPECT_GT(fractions_in(call, ExactData::all_ranks), elements / 5) << describe(call);
      }
      const Call call{.ranks = 2, .datatype = datatype, .op = op, .count = elements};
      EXPECT_GT(fractions_in(call, 1), elements / 2) << describe(call);
    }
  }
}

std::string long_vector_of(const Call& call, int rank) {
  std::string bytes(call.bytes(), 0);
  write_pattern(reinterpret_cast<std::byte*>(bytes.data()),
                ExactData(call, 9).pattern(rank, 0, call.count).view());
  return bytes;
}

TEST(ExactData, NoVectorHasAPeriodAndWideOnesHardlyRepeatAValue) {
  for_every_reduction({2}, [](const Call& call, const std::vector<int>& /*order*/) {
    if (call.count != many_elements) return;
    const Count size = size_bytes(call.datatype);
    for (const int rank : {1, ExactData::all_ranks}) {
      const std::string bytes = long_vector_of(call, rank);
      // With a period, the beginning would come again.
      EXPECT_EQ(bytes.find(bytes.substr(0, 2048 * size), size), std::string::npos);
      if (size < 4) continue;
      std::set<std::string> pairs;
      for (Count i = 0; i < 1000; ++i) pairs.insert(bytes.substr(i * 257 * size, 2 * size));
      EXPECT_GE(pairs.size(), 990U);
    }
  });
}

TEST(ExactData, APartOfAVectorIsTheSameAsInTheWhole) {
  for (const Collective collective : {Collective::allreduce, Collective::alltoall}) {
    const Call call{.collective = collective, .ranks = 100, .count = 30'000};
    const std::string whole = long_vector_of(call, 1);
    for (const auto& [first, count] : {std::pair{1000, 50}, {777, 3000}, {4321, 20'000}}) {
      const auto* part = reinterpret_cast<const std::byte*>(whole.data()) + 4 * first;
      const DataPattern pattern = ExactData(call, 9).pattern(1, first, count);
      EXPECT_EQ(find_pattern_mismatch(part, pattern.view()), std::nullopt);
      EXPECT_EQ(find_pattern_mismatch(part + 4, pattern.view()), 0);
    }
  }
}

TEST(ExactData, AnAverageOfIntegersIsTheTruncatedQuotient) {
  for (const Count count : {elements, many_elements}) {
    const Call call{.ranks = 7, .datatype = Datatype::int32, .op = Op::avg, .count = count};
    std::vector<std::byte> sums = reduce_in_order(call, {3, 1, 4, 0, 5, 2, 6});
    for (std::int32_t& sum : std::span(reinterpret_cast<std::int32_t*>(sums.data()), elements)) {
      sum /= call.ranks;
    }
    EXPECT_EQ(sums, vector_of(call, ExactData::all_ranks));
  }
}

template <class T>
void check_average(const Call& call) {
  using Wide = Arithmetic<T>;
  const auto rounded = [](Wide value) { return static_cast<Wide>(T(value)); };
  const auto element = [&](int rank, Count i) {
    T value;
    write_pattern(reinterpret_cast<std::byte*>(&value),
                  ExactData(call, 9).pattern(rank, i, 1).view());
    return static_cast<Wide>(value);
  };
  for (Count i = 0; i < 8; ++i) {
    Wide sum = 0;
    Wide of_shares = 0;
    for (int rank = 0; rank < call.ranks; ++rank) {
      sum = rounded(sum + element(rank, i));
      of_shares = rounded(of_shares +
                          rounded(element(rank, i) * rounded(static_cast<Wide>(1.0 / call.ranks))));
    }
    ASSERT_NE(sum, 0);
    ASSERT_EQ(rounded(sum / static_cast<Wide>(call.ranks)), element(ExactData::all_ranks, i));
    ASSERT_EQ(of_shares, element(ExactData::all_ranks, i));
  }
}

TEST(ExactData, AnAverageIsExactWhetherItDividesLastOrFirst) {
  for (const int ranks : {1, 2, 3, 6, 7, 24, 49, 96, 1024}) {
    const auto call = [=](Datatype type, Count count = 8) {
      return Call{.ranks = ranks, .datatype = type, .op = Op::avg, .count = count};
    };
    SCOPED_TRACE(ranks);
    check_average<float>(call(Datatype::float32));
    check_average<float>(call(Datatype::float32, many_elements));
    check_average<double>(call(Datatype::float64));
    check_average<Float16>(call(Datatype::float16));
    check_average<BFloat16>(call(Datatype::bfloat16));
    if (ranks <= 3) check_average<Float8E4M3>(call(Datatype::float8_e4m3));
    if (ranks <= 3) check_average<Float8E5M2>(call(Datatype::float8_e5m2));
  }
  EXPECT_FALSE(
      ExactData::exists_for({.ranks = 301, .datatype = Datatype::bfloat16, .op = Op::avg}));
}

TEST(ExactData, APrefixIsTheReductionOfTheFirstRanks) {
  for_every_reduction({13}, [](const Call& call, const std::vector<int>& /*order*/) {
    std::vector<std::byte> folded = vector_of(call, 0);
    for (int ranks = 1; ranks < call.ranks; ++ranks) {
      EXPECT_TRUE(vector_of(call, ExactData::first_ranks(ranks)) == folded) << ranks;
      cpu::reduce_kernel(call.datatype, call.op)(folded.data(), folded.data(),
                                                 vector_of(call, ranks).data(), elements);
    }
  });
}

}  // namespace
}  // namespace collscope::measure
