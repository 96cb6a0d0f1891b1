#include "formats/importers/pooling.hpp"
#include "formats/importers/size_table.hpp"
#include "support.hpp"

namespace collscope::importers {
namespace {

std::string osu_table(const std::string& rows) {
  return "# OSU MPI Allreduce Latency Test v7.0\n# Size       Avg Latency(us)\n" + rows;
}

// Reads each text as the file of that path in a folder.
ImportResult import_logs(const std::map<std::string, std::string>& files) {
  const Hints hints{.ranks = 4};
  ImportResult imported;
  for (const auto& [path, text] : files) EXPECT_TRUE(read_log({path, text, hints, path}, imported));
  return imported;
}

TEST(ReadLog, EveryRowIsUsedOrReportedWithItsLine) {
  const ImportResult imported =
      import_logs({{"job.log", osu_table("4   1.25\n8   1,5.0\n16  2.50\n")}});
  ASSERT_EQ(imported.launches.size(), 1);
  std::vector<double> times_ns;
  for (const ImportedTime& time : imported.launches[0].times)
    times_ns.push_back(time.reported.time_ns);
  EXPECT_THAT(times_ns, ElementsAre(1250, 2500));
  EXPECT_THAT(
      imported.account.lines(),
      testing::Contains(AllOf(HasSubstr("1 row: truncated, garbled"), HasSubstr("job.log:4"))));
}

TEST(SizeOrder, ASizeThatDoesNotGrowEndsTheTable) {
  SizeOrder order;
  EXPECT_EQ(order.refusal(8, {}), "");
  EXPECT_EQ(order.refusal(8, {}), stray_row);
  EXPECT_EQ(order.refusal(16, {}), stray_row);
  EXPECT_TRUE(order.has_repeats());
}

TEST(SizeOrder, AfterABreakOnlyADoubledSizeContinues) {
  SizeOrder order;
  EXPECT_EQ(order.refusal(8, {}), "");
  EXPECT_EQ(order.refusal(24, {.text = "", .follows_break = true}), stray_row);
  EXPECT_EQ(order.refusal(32, {.text = "", .follows_break = true}), "");
}

TEST(Pooling, AnExcerptOfATableIsNoSecondLaunch) {
  const std::string rows = "4   1.25\n8   1.50\n16  2.50\n";
  ImportResult imported = import_logs({{"a.log", osu_table(rows)},
                                       {"b.log", osu_table(rows + "32  3.00\n")},
                                       {"c.log", osu_table("4   1.25\n8   1.50\n16  2.51\n")}});
  drop_copies(imported);
  ASSERT_EQ(imported.launches.size(), 2);
  EXPECT_EQ(imported.launches[0].file, "b.log");
  EXPECT_THAT(imported.account.lines(),
              testing::Contains(HasSubstr("3 rows: a copy of the results at b.log")));
}

TEST(Pooling, NumberedFilesAreRepetitionsAndOtherFoldersAreNotUnlessAskedFor) {
  for (const Pooling pooling : {Pooling::careful, Pooling::asked_for}) {
    ImportResult imported = import_logs({{"ring/run_1.log", osu_table("4   1.25\n")},
                                         {"ring/run_2.log", osu_table("4   1.35\n")},
                                         {"tree/run_1.log", osu_table("4   1.45\n")}});
    separate_setups(imported, pooling);
    const std::vector<ImportedLaunch>& launches = imported.launches;
    ASSERT_EQ(launches.size(), 3);
    EXPECT_EQ(launches[0].settings, launches[1].settings);
    EXPECT_EQ(launches[0].settings == launches[2].settings, pooling == Pooling::asked_for);
  }
}

}  // namespace
}  // namespace collscope::importers
