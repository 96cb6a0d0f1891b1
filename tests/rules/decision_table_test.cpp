#include "formats/rules/decision_table.hpp"

#include "formats/rules/decisions.hpp"
#include "support.hpp"

namespace collscope::rules {
namespace {

DecisionTable sample_table() {
  DecisionTable table{
      "name", "today", "Open MPI 4.1.4", LibraryFamily::openmpi, Standing::unconfirmed, 0.25};
  table.settings = {{"bind", "core"}};
  table.settings_gain = Gain{1.5};
  table.commutative = true;
  table.notes = {"a note"};
  table.variables = {{"UCX_TLS", "sm"}};
  table.rules = {{{Collective::bcast, 4, 2},
                  Layer::library,
                  8,
                  1023,
                  "mpi/binomial",
                  {2, stats::Interval{1.5, 2.5}, 6, 0.01},
                  {{8, 200, 100, true}},
                  RuleValidation::obeyed,
                  "",
                  true},
                 {{Collective::bcast, 4, 2}, Layer::preload, 512, any_size, "ref/chain"}};
  table.rejected = {{{Collective::reduce, 4}, Layer::library, 0, 8, "mpi/linear"}};
  table.rejected[0].objection = "too slow";
  return table;
}

std::string rejection_of(const DecisionTable& table) {
  return rejection([&] { parse_decision_table(to_json(table)); });
}

TEST(DecisionTable, SurvivesARoundTrip) {
  const DecisionTable table = parse_decision_table(to_json(sample_table()));
  EXPECT_EQ(to_json(table), to_json(sample_table()));
  EXPECT_EQ(table.standing, Standing::unconfirmed);
  EXPECT_EQ(table.settings, sample_table().settings);
  EXPECT_TRUE(table.commutative);
  ASSERT_EQ(table.rules.size(), 2U);
  const Rule& rule = table.rules[0];
  EXPECT_EQ(rule.series, (Series{Collective::bcast, 4, 2}));
  EXPECT_EQ(rule.gain.interval.value().high, 2.5);
  EXPECT_EQ(rule.gain.p_value, 0.01);
  EXPECT_EQ(rule.evidence.at(0).tuned_ns, 100);
  EXPECT_EQ(rule.validation, RuleValidation::obeyed);
  EXPECT_TRUE(rule.is_checked);
  EXPECT_EQ(table.rules[1].to_bytes, any_size);
  EXPECT_EQ(table.rejected.at(0).objection, "too slow");
}

TEST(DecisionTable, AnEmptyCallGetsNoPreloadRuleUnlessOnlyItsRankKnowsThat) {
  DecisionTable table = sample_table();
  for (const Collective it : {Collective::allreduce, Collective::barrier, Collective::alltoallv}) {
    table.rules = {{{it, 4, 1}, Layer::preload, 0, any_size, "shm/auto"}};
    const bool is_served = it != Collective::allreduce;
    EXPECT_EQ(decide(table, {it, 4, 1}, 0, true).rule != nullptr, is_served);
    EXPECT_EQ(regions_of(table, true).at(0).from_bytes, is_served ? 0 : 1);
  }
}

TEST(DecisionTable, TheMapShowsWhatReduceScatterBlockBorrows) {
  DecisionTable table = sample_table();
  table.rules = {{{Collective::reduce_scatter, 4, 1}, Layer::preload, 16, 99, "shm/auto"}};
  const std::vector<Region> regions = regions_of(table, true);
  ASSERT_EQ(regions.size(), 2U);
  EXPECT_EQ(regions[1].series, (Series{Collective::reduce_scatter_block, 4, 1}));
  EXPECT_EQ(regions[1].to_bytes, 99);
  EXPECT_TRUE(regions_of(table, false).empty());
}

TEST(DecisionTable, LookUpIncludesBothEndsAndPrefersThePreloadLayer) {
  const DecisionTable table = sample_table();
  const auto choice = [&](const Series& series, Count bytes) {
    const Rule* rule = decide(table, series, bytes, true).rule;
    return rule == nullptr ? "none" : rule->algorithm;
  };
  const Series series{Collective::bcast, 4, 2};
  EXPECT_EQ(choice(series, 7), "none");
  EXPECT_EQ(choice(series, 8), "mpi/binomial");
  EXPECT_EQ(choice(series, 511), "mpi/binomial");
  EXPECT_EQ(choice(series, 512), "ref/chain");
  EXPECT_EQ(choice(series, (1LL << 31) - 1), "ref/chain");
  EXPECT_EQ(choice(series, 1LL << 31), "none");
  EXPECT_EQ(choice({Collective::bcast, 4, 0}, 8), "mpi/binomial");
  EXPECT_EQ(choice({Collective::bcast, 4, 1}, 8), "mpi/binomial");
  EXPECT_EQ(choice({Collective::bcast, 4, 1}, 4096), "none");
  EXPECT_EQ(choice({Collective::bcast, 5, 2}, 8), "none");
  EXPECT_EQ(choice({Collective::bcast, 4, 2, Memory::device}, 8), "none");
  EXPECT_EQ(choice({Collective::reduce, 4}, 8), "none");
}

TEST(DecisionTable, ImpossibleRulesAreRefused) {
  DecisionTable table = sample_table();
  table.rules[1].layer = Layer::library;
  EXPECT_THAT(rejection_of(table), HasSubstr("two rules for bcast on 4 ranks overlap"));
  table = sample_table();
  table.rules[0].to_bytes = 7;
  EXPECT_THAT(rejection_of(table), HasSubstr("7 as its to_bytes"));
  table = sample_table();
  table.rules[0].series.collective = Collective::put;
  EXPECT_THAT(rejection_of(table), HasSubstr("one-sided"));
}

TEST(DecisionTable, NamesOnlyLibrariesVariablesAndItsOwnFiles) {
  DecisionTable table = sample_table();
  table.file_variables["NCCL_FILE"] = "unlisted";
  EXPECT_THAT(rejection_of(table), HasSubstr("unlisted is not among its files"));
  table.variables["PATH"] = "/bin";
  EXPECT_THAT(rejection_of(table), HasSubstr("it sets PATH"));
}

TEST(DecisionTable, AMissingOrChangedFileIsNoticed) {
  const TemporaryDirectory directory;
  const auto read = [&] { read_decision_table(directory.path()); };
  EXPECT_THAT(rejection(read), HasSubstr("cannot read"));
  DecisionTable table = sample_table();
  table.checksums["rules"] = checksum_of("right");
  support::replace_file(directory.path() / "table.json", to_json(table));
  EXPECT_THAT(rejection(read), HasSubstr("rules is missing"));
  support::replace_file(directory.path() / "rules", "wrong");
  EXPECT_THAT(rejection(read), HasSubstr("not the file that was checked"));
  support::replace_file(directory.path() / "rules", "right");
  EXPECT_EQ(rejection(read), "accepted");
}

}  // namespace
}  // namespace collscope::rules
