#include <gtest/gtest.h>

#include "tune/replay.hpp"

namespace collscope::tune {
namespace {

// Each candidate has a latency and a time per byte.
KnownTable table_of_lines(const std::vector<std::pair<double, double>>& lines) {
  KnownTable table;
  for (const auto& [latency_ns, ns_per_byte] : lines) {
    table.candidates.push_back({"mpi/a" + std::to_string(table.candidates.size())});
    auto& times = table.times_ns.emplace_back();
    for (Count bytes = 8; bytes <= 16 << 20; bytes *= 8) {
      times[bytes] = latency_ns + ns_per_byte * static_cast<double>(bytes);
    }
  }
  return table;
}

TEST(Search, SeldomMakesARuleAmongIdenticalCandidates) {
  const KnownTable table = table_of_lines(std::vector(13, std::pair(1000.0, 0.1)));
  int with_rules = 0;
  for (int seed = 0; seed < 200; ++seed)
    with_rules += SearchReplay(table, seed).run().rules.empty() ? 0 : 1;
  EXPECT_LE(with_rules, 10);
}

TEST(Search, BisectsToWhereTheWinnerChanges) {
  // The second and third cross at 10,000 bytes, between the sizes 4096 and 32768.
  const KnownTable table =
      table_of_lines({{9000, 1}, {1000, 0.5}, {5000, 0.1}, {20000, 2}, {30000, 3}});
  for (int seed = 0; seed < 20; ++seed) {
    const Replayed result = SearchReplay(table, seed).run();
    ASSERT_EQ(result.rules.size(), 2U);
    EXPECT_EQ(result.rules[0].algorithm, "mpi/a1");
    EXPECT_EQ(result.rules[1].algorithm, "mpi/a2");
    EXPECT_EQ(result.rules[0].to_bytes + 1, result.rules[1].from_bytes);
    EXPECT_GT(result.rules[1].from_bytes, 5000);
    EXPECT_LT(result.rules[1].from_bytes, 20000);
    EXPECT_LT(result.regret, 1.001);
  }
}

TEST(Search, KeepsTheDefaultAgainstAGainBelowTheMargin) {
  const KnownTable table = table_of_lines({{1000, 0.1}, {995, 0.0995}});
  int with_rules = 0;
  for (int seed = 0; seed < 100; ++seed)
    with_rules += SearchReplay(table, seed).run().rules.empty() ? 0 : 1;
  EXPECT_LE(with_rules, 5);
}

}  // namespace
}  // namespace collscope::tune
