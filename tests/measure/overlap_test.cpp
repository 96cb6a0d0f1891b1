#include <gtest/gtest.h>

#include "measure/overlap_probe.hpp"
#include "measure/solo_team.hpp"
#include "measure/workspace.hpp"
#include "model/block_matrix.hpp"

namespace collscope::measure {
namespace {

// One rank, on a clock that only the work and the call move.
class ClockedRank final : public SoloTeam {
 public:
  std::int64_t now_ns() const override { return time_ns; }

  std::int64_t time_ns = 0;
};

// It takes the processor for `busy_ns`, and then the wire in `rounds`, each begun by a test or
// wait.
class ModelCall final : public SplitCall {
 public:
  ModelCall(ClockedRank& rank, std::int64_t busy_ns, int rounds)
      : rank_(rank), busy_ns_(busy_ns), rounds_(rounds) {}

  void start(const Buffers& /*buffers*/) override {
    end_ns_ = rank_.time_ns += busy_ns_;
    left_ = rounds_;
    test();
  }
  void test() override {
    if (left_ > 0 && rank_.time_ns >= end_ns_) end_ns_ = rank_.time_ns + round_ns(left_--);
  }
  void wait() override {
    for (rank_.time_ns = std::max(rank_.time_ns, end_ns_); left_ > 0; rank_.time_ns = end_ns_)
      test();
  }
  bool is_under_way() const { return rank_.time_ns < end_ns_; }

 private:
  std::int64_t round_ns(int /*round*/) const { return (8000 - busy_ns_) / rounds_; }

  ClockedRank& rank_;
  std::int64_t busy_ns_;
  int rounds_;
  int left_ = 0;
  std::int64_t end_ns_ = 0;
};

Overlap overlap_of(std::int64_t busy_ns, int rounds, int progress_calls, int stolen_ns = 0) {
  ClockedRank rank;
  ModelCall call(rank, busy_ns, rounds);
  StartSync start(rank);
  const Work work = [&](Count units) {
    rank.time_ns += units * (10 + (call.is_under_way() ? stolen_ns : 0));
  };
  return measure_overlap(start, call, {}, {8000, progress_calls, 10}, work).times;
}

TEST(Overlap, IsRightOnKnownCases) {
  EXPECT_EQ(overlap_of(8000, 1, 0).hidden_share(), 0);
  EXPECT_EQ(overlap_of(0, 1, 0).hidden_share(), 1);
  EXPECT_EQ(overlap_of(2000, 1, 0).hidden_share(), 0.75);
}

TEST(Overlap, GrowsWithProgressCallsWhereRoundsNeedThem) {
  EXPECT_EQ(overlap_of(0, 4, 0).hidden_share(), 0.25);
  EXPECT_EQ(overlap_of(0, 4, 3).hidden_share(), 1);
}

TEST(Overlap, ShowsWhatTheComputationLoses) {
  const Overlap slowed = overlap_of(0, 1, 0, 5);
  EXPECT_EQ(slowed.compute_slowdown, 1.5);
  EXPECT_EQ(slowed.hidden_share(), 0.5);
}

TEST(Product, OneWrongElementIsFound) {
  using Matrix = BlockMatrix;
  const Call call{.collective = Collective::spmm, .count = 2 * Matrix::block_count};
  const Workspace workspace(call, 0, 0);
  const Expectation data = workspace.expect(ExactData(call, 5));
  workspace.arm(data);
  EXPECT_TRUE(workspace.find_fault(data));
  const auto* b = reinterpret_cast<const float*>(workspace.buffers().input);
  auto* c = reinterpret_cast<float*>(workspace.buffers().output);
  std::fill_n(c, call.count, 0.0F);
  for (Count row = 0; row < Count{2} * Matrix::side; ++row) {
    for (int k = 0; k < Matrix::tiles_in_row * Matrix::side; ++k) {
      const Matrix::Tile tile = Matrix::tile(call, 0, row / Matrix::side, k / Matrix::side);
      const float entry = tile.entry(static_cast<int>(row % Matrix::side), k % Matrix::side);
      for (Count i = 0; i < Matrix::width; ++i)
        c[row * Matrix::width + i] +=
            entry * b[tile.first + Count{k % Matrix::side} * Matrix::width + i];
    }
  }
  EXPECT_EQ(workspace.find_fault(data), std::nullopt);
  c[20000] += 1;
  EXPECT_EQ(workspace.find_fault(data), "rank 0: row 19 of its product is wrong");
}

}  // namespace
}  // namespace collscope::measure
