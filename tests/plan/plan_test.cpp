#include "plan/plan.hpp"

#include "model/algorithm_id.hpp"
#include "plan/selection.hpp"
#include "support.hpp"

namespace collscope::plan {
namespace {

site::Site four_cores() {
  site::Site site;
  site.total_cores = site.cores = 4;
  Catalogue& catalogue = site.libraries.emplace_back(site::Library{"openmpi"}).catalogue;
  catalogue.family = LibraryFamily::openmpi;
  for (const Collective collective : all_collectives) {
    for (const char* name : {"default", "mpi/ring", "mpi/linear"}) {
      catalogue.entries.push_back({collective, name, ""});
    }
  }
  catalogue.forcing_environment = {"FORCE=1"};
  const auto launchers = config::load_site_config("local").launchers;
  site.libraries[0].launcher.description =
      *std::ranges::find(launchers, "open_mpi", &config::LauncherConfig::name);
  return site;
}

std::vector<std::string> names(const std::string& patterns) {
  std::vector<std::string> found;
  for (const Selected& selected :
       select_algorithms(config::split_patterns(patterns), {Collective::allreduce},
                         four_cores().libraries[0].catalogue)) {
    found.push_back(selected.name);
  }
  return found;
}

Plan plan_for(const std::string& json, const site::Site& site = four_cores()) {
  const config::Experiment experiment = config::parse_experiment(json, "e.json");
  return make_plan(experiment, job_shapes_of(experiment, site.default_ranks()), site);
}

TEST(Selection, PatternsMatchExcludeAndDoNotRepeat) {
  EXPECT_THAT(names("-mpi/ring,default,mpi/*,default"), ElementsAre("default", "mpi/linear"));
  EXPECT_THAT(names("ref/ring:segment=1K,2K,default,-ref/ring"), ElementsAre("default"));
}

TEST(Selection, ParametersSweepUnderOneSpelling) {
  EXPECT_THAT(
      names("ref/ring:segment=65536,64K,1K:4K:x4"),
      ElementsAre("ref/ring:segment=64KiB", "ref/ring:segment=1KiB", "ref/ring:segment=4KiB"));
  EXPECT_THAT(names("ref/bine_*:segment=1M"), ElementsAre("ref/bine_segmented:segment=1MiB"));
  EXPECT_THAT(names("ref/bine_torus:shape=2x4,auto"),
              ElementsAre("ref/bine_torus:shape=2x4", "ref/bine_torus:shape=auto"));
  EXPECT_EQ(plan_for(R"({"collectives": "bcast", "sizes": 8,
                         "algorithms": "ref/pipelined_tree:radix=2:4:segment=1K,2K"})")
                .cases.size(),
            6U);
}

TEST(Selection, MistakesNameTheCause) {
  const auto error = [](const char* patterns) { return rejection([=] { names(patterns); }); };
  EXPECT_THAT(error("ref/rign"), HasSubstr("did you mean \"ref/ring\"?"));
  EXPECT_THAT(error("default,-mpi/rign"), HasSubstr("did you mean \"mpi/ring\"?"));
  EXPECT_THAT(error("ref/sparbit"), HasSubstr("algorithm only of allgather"));
  EXPECT_THAT(error("ref/ring:segmnet=1K"), HasSubstr("did you mean \"segment\"?"));
  EXPECT_THAT(error("ref/bine_torus:shape=0x4"), HasSubstr("out of range"));
  EXPECT_THAT(error("default:segment=1K"), HasSubstr("has none"));
  EXPECT_THAT(error("default,-default"), HasSubstr("no algorithm is left"));
}

TEST(Cases, SizesRoundToWholeElementsAndBlocks) {
  EXPECT_EQ(count_for({Collective::allreduce, 3}, 30, false), 7);
  EXPECT_EQ(count_for({Collective::reduce_scatter, 3}, 30, false), 7);
  EXPECT_EQ(count_for({Collective::allgather, 3}, 30, false), 6);
  EXPECT_EQ(count_for({Collective::allgather, 3}, 1, false), 3);
  EXPECT_EQ(count_for({Collective::allgather, 3}, 0, false), 0);
  EXPECT_EQ(count_for({Collective::allgather, 3}, 8, true), 6);
  EXPECT_EQ(count_for({Collective::bcast, 3}, 8, true), 2);
}

TEST(Cases, AxesThatACollectiveLacksDoNotRepeatIt) {
  const Plan plan = plan_for(R"({"collectives": ["bcast", "allreduce", "barrier"], "sizes": [8, 9],
    "algorithms": "default", "ops": ["sum", "max"], "roots": [0, 1, 2], "in_place": [false, true]})");
  EXPECT_EQ(plan.cases.size(), 3U + 4U + 1U);
}

TEST(Cases, ImpossibleRootsAndHugeProductsAreRefused) {
  EXPECT_THAT(rejection([] { plan_for(R"({"collectives": "bcast", "roots": 4})"); }),
              HasSubstr("no rank 4 among 4 ranks"));
  EXPECT_THAT(rejection([] { plan_for(R"({"ranks": "1:100000"})"); }),
              HasSubstr("one million cases"));
}

TEST(Plan, RivalsShareALaunchUnlessForcingWouldChangeTheDefault) {
  const std::string json = R"({"ranks": [2, 4], "algorithms": ["default", "mpi/*", "ref/ring"],
                               "measure": {"observe": false}})";
  EXPECT_EQ(plan_for(json).batches.size(), 2U);
  site::Site site = four_cores();
  site.libraries[0].catalogue.forcing_changes_default = "a rules file is set";
  const Plan plan = plan_for(json, site);
  ASSERT_EQ(plan.batches.size(), 4U);
  for (const Batch& batch : plan.batches) {
    EXPECT_EQ(launch_command(site, batch, results::LaunchDirectory("x")).environment.empty(),
              batch.forcing.empty());
    for (const int id : batch.cases) {
      EXPECT_EQ((AlgorithmId(plan.cases[id].algorithm).family == "mpi"), !batch.forcing.empty());
    }
  }
}

TEST(Plan, OnlyMoreRanksThanCoresYield) {
  const auto command = [](site::JobShape allocation) {
    return host::to_shell_text(
        launch_command(four_cores(), {allocation}, results::LaunchDirectory("/a b")));
  };
  EXPECT_THAT(command({4}), AllOf(testing::Not(HasSubstr("yield")), HasSubstr("--launch '/a b'")));
  EXPECT_THAT(command({5}), AllOf(HasSubstr("yield_when_idle=1"), HasSubstr("--oversubscribe")));
  EXPECT_THAT(command({8, 4}), AllOf(HasSubstr("ppr:4:node"), testing::Not(HasSubstr("yield"))));
}

}  // namespace
}  // namespace collscope::plan
