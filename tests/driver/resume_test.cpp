#include "driver/resume.hpp"

#include "support.hpp"

namespace collscope::driver {
namespace {

// Case 0 has two ranks and case 1 has four. Each is to get two launches.
class ResumePolicy : public testing::Test {
 protected:
  ResumePolicy() {
    site.total_cores = site.cores = 4;
    site::Library& library = site.libraries.emplace_back(site::Library{"openmpi"});
    library.launcher.path = "mpirun";
    library.catalogue.entries.push_back({Collective::allreduce, "default", ""});
    const config::Experiment experiment =
        config::read_experiment(std::nullopt, {{"ranks", "2,4"},
                                               {"sizes", "8"},
                                               {"algorithms", "default"},
                                               {"measure.launches", "2"},
                                               {"measure.observe", "false"}});
    manifest = plan::manifest_of(plan::make_plan(experiment, {{2}, {4}}, site), site);
    run.create(manifest);
  }

  void commit(int id, Status status, int nodes = 1) const {
    results::LaunchWriter writer(run.add_launch(), {1, nodes, false});
    writer.begin(id);
    writer.commit(id, {.status = status, .blocks = {{0, 0, 1}}}, {1000});
  }

  Resumption resume(const ResumeOptions& asked = {}) const {
    return plan_resumption(run, manifest, site, asked, options);
  }

  static std::vector<int> ranks_in(const Resumption& left) {
    std::vector<int> ranks;
    for (const plan::Batch& batch : left.prepared.plan.batches)
      ranks.push_back(batch.job_shape.ranks);
    return ranks;
  }

  TemporaryDirectory directory;
  results::RunDirectory run{directory.path()};
  site::Site site;
  results::Manifest manifest;
  RunOptions options;
};

TEST_F(ResumePolicy, OnlyTheChosenRankCountsAreResumed) {
  EXPECT_THAT(ranks_in(resume()), ElementsAre(2, 4));
  EXPECT_THAT(ranks_in(resume({.ranks = "4"})), ElementsAre(4));
  EXPECT_THAT(rejection([&] { resume({.nodes = "3"}); }), HasSubstr("no case of the run has"));
}

TEST_F(ResumePolicy, LaunchesAreRaisedOnlyForTheChosenCasesAndNeverLowered) {
  const Resumption left = resume({.launches = "5", .cases = "1"});
  EXPECT_EQ(left.prepared.plan.raised_launches, (std::map<int, int>{{1, 5}}));
  EXPECT_THAT(left.new_manifest.value().raised_launches.at(1), ElementsAre(5));
  EXPECT_FALSE(resume({.launches = "1"}).new_manifest);
  EXPECT_THAT(rejection([&] { resume({.launches = "5", .cases = "2"}); }), HasSubstr("--cases"));
}

TEST_F(ResumePolicy, ARetryClearsACrashButNeverAWrongResult) {
  commit(0, Status::crashed);
  commit(1, Status::wrong);
  EXPECT_EQ(resume().history.cases[0].status, Status::crashed);
  resume({.retry = true});
  const results::History stored = results::read_history(run, manifest);
  EXPECT_EQ(stored.cases[0].status, Status::pending);
  EXPECT_EQ(stored.cases[1].status, Status::wrong);
}

TEST_F(ResumePolicy, ADryRunPlansARetryWithoutWritingIt) {
  commit(0, Status::crashed);
  options.dry_run = true;
  EXPECT_EQ(resume({.retry = true, .submit = true}).history.cases[0].status, Status::pending);
  EXPECT_EQ(results::read_history(run, manifest).cases[0].status, Status::crashed);
}

TEST_F(ResumePolicy, ACaseKeepsTheNodeCountOfItsEarlierLaunches) {
  commit(1, Status::ok, 2);
  const Resumption on_one_node = resume();
  EXPECT_THAT(ranks_in(on_one_node), ElementsAre(2));
  EXPECT_THAT(on_one_node.too_large, ElementsAre("4 ranks"));
  site.nodes = 2;
  EXPECT_EQ(resume().prepared.site.nodes_for({4}), 2);
}

TEST_F(ResumePolicy, OversubscribedLaunchesDoNotJoinThoseThatHadTheirCores) {
  site.total_cores = site.cores = 2;
  EXPECT_THAT(ranks_in(resume()), ElementsAre(2, 4));
  commit(1, Status::ok);
  EXPECT_THAT(resume().too_large, ElementsAre("4 ranks"));
}

TEST_F(ResumePolicy, TheBudgetCanBeReplaced) {
  options.job.budget = "2s";
  EXPECT_EQ(resume().prepared.plan.experiment.budget_ns, 2'000'000'000);
}

TEST_F(ResumePolicy, ATuningIsOnlyFinishedWhole) {
  manifest.tuning = support::Json::object();
  EXPECT_TRUE(resume().prepared.plan.is_adaptive);
  EXPECT_THAT(rejection([&] { resume({.retry = true}); }), HasSubstr("finished whole"));
}

}  // namespace
}  // namespace collscope::driver
