#include "measure/interleaved_benchmark.hpp"

#include <cstring>
#include <map>

#include "measure/solo_team.hpp"
#include "support.hpp"

namespace collscope::measure {
namespace {

// A one-rank allreduce that stops working after a number of calls.
class Copier final : public Implementation {
 public:
  explicit Copier(int good_calls = 1 << 30, Count scratch = 0)
      : good_calls_(good_calls), scratch_(scratch) {}
  Refusal refuses(const Call& /*call*/) const override { return std::nullopt; }
  std::unique_ptr<Prepared> prepare(const Call& call) override {
    return std::make_unique<Run>(*this, call.bytes());
  }

 private:
  struct Run final : Prepared {
    Run(Copier& of, Count length) : owner(of), bytes(length) {}
    Count scratch_bytes() const override { return owner.scratch_; }
    void run(const Buffers& buffers) override {
      if (owner.good_calls_-- > 0) std::memcpy(buffers.output, buffers.input, bytes);
    }
    Copier& owner;
    Count bytes;
  };
  int good_calls_;
  Count scratch_;
};

struct Recorder final : BenchmarkLog {
  void begin(int case_id) override { order.push_back(case_id); }
  void commit(int case_id, const Outcome& outcome,
              const std::vector<std::int64_t>& samples) override {
    EXPECT_TRUE(outcomes.emplace(case_id, outcome).second) << "committed twice";
    stored[case_id] = std::ssize(samples);
  }
  std::vector<int> order;
  std::map<int, Outcome> outcomes;
  std::map<int, std::int64_t> stored;
};

Recorder benchmark(std::vector<Copier> copiers, std::uint64_t seed) {
  SoloTeam team;
  Recorder log;
  std::vector<Candidate> candidates;
  for (Copier& copier : copiers)
    candidates.push_back({static_cast<int>(candidates.size()), "", &copier});
  // With a cap this short, warm-up is one block whatever the machine's speed.
  run_interleaved_benchmark({team, log, {.time_per_case_ns = 1, .iterations = 40}, 1 << 20, 0},
                            {.count = 16}, candidates, seed);
  return log;
}

TEST(InterleavedBenchmark, CandidatesAlternateInAnOrderThatTheSeedDecides) {
  const std::vector<int> order = benchmark(std::vector<Copier>(4), 1).order;
  EXPECT_EQ(order, benchmark(std::vector<Copier>(4), 1).order);
  EXPECT_NE(order, benchmark(std::vector<Copier>(4), 2).order);
  // Set-up, then the check with its warm-up, come before the four rounds of timed blocks.
  for (auto round = order.begin() + 12; round != order.end(); round += 4) {
    EXPECT_THAT(std::vector(round, round + 4), testing::UnorderedElementsAre(0, 1, 2, 3));
  }
}

TEST(InterleavedBenchmark, EverySampleIsKeptAndWarmUpIsMarked) {
  Recorder log = benchmark({Copier()}, 1);
  std::int64_t warm_up = 0;
  std::int64_t timed = 0;
  for (const SampleBlock& block : log.outcomes[0].blocks) {
    warm_up += block.warm_up;
    timed += block.timed;
  }
  EXPECT_GT(warm_up, 0);
  EXPECT_EQ(timed, 40);
  EXPECT_EQ(log.stored[0], warm_up + timed);
}

TEST(InterleavedBenchmark, AFaultyOrGreedyCandidateDoesNotHarmTheOthers) {
  Recorder log = benchmark({Copier(), Copier(0), Copier(20), Copier(1 << 30, 1 << 21)}, 1);
  EXPECT_EQ(log.outcomes[0].status, Status::ok);
  EXPECT_THAT(log.outcomes[1].reason, HasSubstr("before timing"));
  EXPECT_THAT(log.outcomes[2].reason, HasSubstr("during timing"));
  EXPECT_EQ(log.outcomes[2].status, Status::wrong);
  EXPECT_EQ(log.outcomes[3].status, Status::skipped);
  EXPECT_THAT(log.outcomes[3].reason, AllOf(HasSubstr("2.00 MiB"), HasSubstr("1.00 MiB")));
}

}  // namespace
}  // namespace collscope::measure
