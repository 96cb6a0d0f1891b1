#include <fcntl.h>

#include "results/overview.hpp"
#include "results/ratio_text.hpp"
#include "support.hpp"

namespace collscope::results {
namespace {

// One call with two rivals: case 0 is the default.
class StoredRun : public testing::Test {
 protected:
  StoredRun() {
    const Call call{.ranks = 4, .count = 250};
    run.create({"test",
                "now",
                1,
                "MPI",
                support::Json::object(),
                support::Json::object(),
                {{call, "default"}, {call, "ref/ring"}}});
  }

  // Commits a warm-up sample and three samples around each median.
  LaunchDirectory add_launch(int round, const std::map<int, std::int64_t>& medians_ns,
                             Status status = Status::ok) const {
    LaunchDirectory launch = run.add_launch();
    LaunchWriter writer(launch, {round, 1, false});
    for (const auto& [id, median] : medians_ns) {
      writer.begin(id);
      writer.commit(id, {.status = status, .blocks = {{0, 1, 3}}},
                    {1'000'000, median + 10, median, median - 10});
    }
    return launch;
  }

  TemporaryDirectory directory;
  RunDirectory run{directory.path()};
};

TEST_F(StoredRun, TheEstimateIsTheMedianOfLaunchMediansAndPairingRemovesDrift) {
  for (int round = 1; round <= 6; ++round) add_launch(round, {{0, 1000 * round}, {1, 800 * round}});
  const Summary summary = summarise(run);
  const Estimate estimate = summary.rows[0].estimate.value();
  EXPECT_EQ(estimate.median_ns, 3500);
  EXPECT_EQ(estimate.interval_ns.value().low, 1000);
  EXPECT_EQ(estimate.interval_ns.value().high, 6000);
  EXPECT_EQ(estimate.samples, 18);
  EXPECT_EQ(summary.rows[1].comparison.value().speedup, 1.25);
  EXPECT_EQ(summary.rows[1].comparison.value().verdict, stats::Verdict::faster);
  EXPECT_THAT(render_overview(summary, false), HasSubstr("ref/ring  2.80 us"));
}

TEST_F(StoredRun, SeparateLaunchesOfOneRoundArePaired) {
  add_launch(1, {{0, 1000}});
  add_launch(1, {{1, 500}});
  add_launch(2, {{1, 50}});
  const Summary summary = summarise(run);
  EXPECT_EQ(summary.rows[1].comparison.value().speedup, 2);
  EXPECT_FALSE(summary.rows[1].estimate.value().interval_ns);
  EXPECT_THAT(render_overview(summary, false), HasSubstr("Fewer than 6 launches"));
}

TEST_F(StoredRun, ACaseThatWasWrongOnceIsNeverRanked) {
  add_launch(1, {{0, 1000}, {1, 100}});
  add_launch(2, {{1, 100}}, Status::wrong);
  add_launch(3, {{0, 1000}, {1, 100}});
  const Summary summary = summarise(run);
  EXPECT_EQ(summary.rows[1].status, Status::wrong);
  EXPECT_FALSE(summary.rows[1].estimate);
  EXPECT_TRUE(summary.has_failures());
}

TEST_F(StoredRun, ATornLineIsNotACommitAndItsCaseTakesTheBlame) {
  const LaunchDirectory launch = add_launch(1, {{0, 1000}, {1, 500}});
  fs::resize_file(launch.index(), fs::file_size(launch.index()) - 5);
  EXPECT_EQ(summarise(run).rows[1].status, Status::pending);
  LaunchReader reader(launch);
  reader.read_more();
  EXPECT_EQ(reader.running_case(), 1);
  commit_failure(launch, 1, {Status::crashed, "boom"});
  EXPECT_EQ(summarise(run).rows[0].status, Status::ok);
  EXPECT_EQ(summarise(run).rows[1].reason, "boom");
}

TEST_F(StoredRun, DamagedSamplesAreNoticedCaseByCase) {
  const LaunchDirectory launch = add_launch(1, {{0, 1000}, {1, 500}});
  support::File(launch.samples(), O_WRONLY).write("x");
  LaunchReader reader(launch);
  reader.read_more();
  EXPECT_FALSE(read_samples(launch, reader.records()[0]));
  EXPECT_THAT(read_samples(launch, reader.records()[1]).value(),
              ElementsAre(1'000'000, 510, 500, 490));
}

TEST_F(StoredRun, ItIsNeitherOverwrittenNorReadIfNewer) {
  EXPECT_THAT(rejection([&] { run.create(run.read_manifest()); }), HasSubstr("never overwritten"));
  support::replace_file(directory.path() / "manifest.json", R"({"format": 2})");
  EXPECT_THAT(rejection([&] { summarise(run); }), HasSubstr("has format version 2"));
}

TEST(Ratios, ThoseBelowOneAreTurnedOver) {
  EXPECT_EQ(format_speedup(0.14), "7.1x slower");
  EXPECT_EQ(format_speedup(0.999), "1.00x");
  EXPECT_EQ(format_speedup(1.5, stats::Interval{1.4, 1.6}), "1.50x (1.40 - 1.60)");
  EXPECT_EQ(format_speedup(0.5, stats::Interval{0.25, 0.8}), "2.0x slower (1.25 - 4.0)");
  EXPECT_EQ(format_speedup(1.1, stats::Interval{0.8, 1.2}), "1.10x (1.25 slower - 1.20 faster)");
  EXPECT_EQ(format_slowdown(0.8), "1.25x faster");
}

TEST(Files, AFullDiskIsAnError) {
  EXPECT_THROW(support::File("/dev/full", O_WRONLY).write("x"), MachineError);
}

TEST(Bandwidth, BusFactorsAreThoseOfNcclTests) {
  EXPECT_EQ(bus_factor({Collective::allreduce, 4}), 1.5);
  EXPECT_EQ(bus_factor({Collective::reduce_scatter, 4}), 0.75);
  EXPECT_EQ(bus_factor({Collective::bcast, 4}), 1);
}

TEST(Csv, TextStaysText) {
  EXPECT_EQ(csv_line({std::string("=1+1"), std::string("a,\"b\""), Cell{}, -1.5}),
            "'=1+1,\"a,\"\"b\"\"\",,-1.5\n");
}

}  // namespace
}  // namespace collscope::results
