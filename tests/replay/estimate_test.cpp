#include "replay/estimate.hpp"

#include "replay/one_call.hpp"
#include "support.hpp"

namespace collscope::replay {
namespace {

// The default takes 1 us at 1 KiB and 4 us at 16 KiB, and ref/ring takes half of that.
class EstimatedReplay : public testing::Test {
 protected:
  EstimatedReplay() {
    const Call small{.ranks = 2, .count = 256};
    const Call large{.ranks = 2, .count = 4096};
    run.create(
        {"test",
         "now",
         1,
         "MPI",
         support::Json::object(),
         support::Json::object(),
         {{small, "default"}, {large, "default"}, {small, "ref/ring"}, {large, "ref/ring"}}});
    results::LaunchWriter writer(run.add_launch(), {1, 1, false});
    int id = 0;
    for (const std::int64_t time_ns : {1000, 4000, 500, 2000}) {
      writer.begin(id);
      writer.commit(id++, {.status = Status::ok, .blocks = {{0, 0, 1}}}, {time_ns});
    }
  }

  double step_ns(Count count, const rules::DecisionTable* table = nullptr) const {
    return Estimator(run, "", false).estimate(one_call_script(count), table).total_ns;
  }

  TemporaryDirectory directory;
  results::RunDirectory run{directory.path()};
};

TEST_F(EstimatedReplay, TimesBetweenSizesLieOnALineInLogLog) {
  EXPECT_EQ(step_ns(256), 100 + 1000);
  EXPECT_EQ(step_ns(1024), 100 + 2000);
}

TEST_F(EstimatedReplay, ARuleTakesTheTimesOfItsAlgorithm) {
  const rules::DecisionTable measured = table_choosing("ref/ring");
  EXPECT_EQ(step_ns(4096, &measured), 100 + 2000);
  const rules::DecisionTable unknown = table_choosing("ref/rabenseifner");
  EXPECT_THAT(rejection([&] { step_ns(256, &unknown); }),
              HasSubstr("allreduce on 2 ranks by ref/rabenseifner"));
}

TEST_F(EstimatedReplay, LargerSizesAreExtrapolatedOnlyOnRequestAndMarked) {
  EXPECT_THAT(rejection([&] { step_ns(8192); }),
              HasSubstr("at 32 KiB (measured from 1 KiB to 16 KiB)"));
  Estimator estimator(run, "", true);
  EXPECT_EQ(estimator.estimate(one_call_script(8192), nullptr).total_ns, 100 + 8000);
  EXPECT_THAT(estimator.extrapolated, ElementsAre(0));
}

TEST_F(EstimatedReplay, ALibraryThatTheRunLacksIsRefused) {
  EXPECT_THAT(rejection([&] { Estimator(run, "mpich", false); }), HasSubstr("no times for mpich"));
}

}  // namespace
}  // namespace collscope::replay
