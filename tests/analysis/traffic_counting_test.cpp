#include "analysis/traffic/sources.hpp"
#include "support.hpp"

namespace collscope::analysis {
namespace {

std::vector<results::Cell> column_named(const results::Table& table, const std::string& name) {
  std::vector<results::Cell> cells;
  for (const std::vector<results::Cell>& row : table.rows) {
    cells.push_back(row.at(std::ranges::find(table.columns, name) - table.columns.begin()));
  }
  return cells;
}

std::vector<results::Cell> count_cells(std::initializer_list<Count> counts) {
  return {counts.begin(), counts.end()};
}

// An allreduce of 4 KiB on two groups of two ranks.
TrafficOptions two_groups(const std::string& algorithms) {
  TrafficOptions options;
  options.flags = {{"algorithms", algorithms}, {"sizes", "4KiB"}};
  options.network.groups = "0x2 1x2";
  return options;
}

TrafficReport counted_for(const TrafficOptions& options) {
  Networks networks(options.network);
  return options.source.empty() ? count_flags(options, networks)
                                : count_allocations(options, networks);
}

// Two of the ring's links cross, with six blocks each. The doubling's last step crosses four times.
TEST(TrafficCounting, EachAlgorithmIsComparedWithTheFirst) {
  const results::Table table = counted_for(two_groups("ref/ring,ref/recursive_doubling")).table;
  EXPECT_EQ(column_named(table, "total_bytes"), count_cells({24 << 10, 32 << 10}));
  EXPECT_EQ(column_named(table, "global_bytes"), count_cells({12 << 10, 16 << 10}));
  EXPECT_NEAR(std::get<double>(column_named(table, "reduction_percent").at(1)), -33.33, 0.01);
}

TEST(TrafficCounting, StepsDivideTheTotal) {
  TrafficOptions options = two_groups("ref/recursive_doubling");
  options.steps = true;
  const results::Table table = counted_for(options).table;
  EXPECT_EQ(column_named(table, "step"), count_cells({1, 2}));
  EXPECT_EQ(column_named(table, "global_bytes"), count_cells({0, 16 << 10}));
}

TEST(TrafficCounting, ANewOrderKeepsARingWithinItsGroups) {
  TrafficOptions options = two_groups("ref/ring");
  options.network.groups = "0x1 1x1 0x1 1x1";
  options.host_file = "hosts";
  EXPECT_THAT(rejection([&] { counted_for(options); }), HasSubstr("add --hosts"));
  options.network.hosts = "n[1-4]";
  const TrafficReport report = counted_for(options);
  EXPECT_EQ(column_named(report.table, "global_bytes"), count_cells({24 << 10, 12 << 10}));
  EXPECT_EQ(std::ranges::count(report.host_file, '\n'), 4);
}

TEST(TrafficCounting, AFileOfAllocationsKeepsItsColumnsAndNamesABadLine) {
  const TemporaryDirectory directory;
  TrafficOptions options = two_groups("ref/ring");
  options.network.groups.clear();
  options.source = directory.path() / "jobs.csv";
  support::replace_file(options.source, "job,nodes,groups\n7,4,0x2 1x2\n8,4,0x4\n");
  const results::Table table = counted_for(options).table;
  EXPECT_EQ(column_named(table, "global_bytes"), count_cells({12 << 10, 0}));
  EXPECT_EQ(column_named(table, "source_nodes"), (std::vector<results::Cell>{"4", "4"}));
  support::replace_file(options.source, "job,groups\n7,0x4\n8,\n");
  EXPECT_THAT(rejection([&] { counted_for(options); }), HasSubstr("jobs.csv:3: it has no groups"));
}

TEST(TrafficCounting, OnlyADeepNetworkFillsTheColumnsOfMiddleLevels) {
  const topology::Network flat = topology::network_of_groups("0x1 1x1", 1);
  topology::Network deep = flat;
  deep.levels.assign(3, flat.groups());
  const CaseMessages messages{{.ranks = 2}, std::nullopt, {{Flow{0, 1, 100}}}};
  TrafficCounter counter(TrafficOptions{}, {});
  counter.add_alternatives({{{}, messages, flat}, {{}, messages, deep}});
  EXPECT_EQ(column_named(counter.finish().table, "level2_bytes"),
            (std::vector<results::Cell>{{}, Count{100}}));
}

TEST(TrafficCounting, TheLibrarysAlgorithmsNeedARun) {
  EXPECT_THAT(rejection([] { counted_for(two_groups("mpi/ring")); }),
              HasSubstr("known only from its fingerprint"));
}

}  // namespace
}  // namespace collscope::analysis
