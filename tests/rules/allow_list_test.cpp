#include <gmock/gmock.h>

#include "formats/rules/conformance_calls.hpp"
#include "formats/rules/safe_rules.hpp"
#include "support/json_file.hpp"

namespace collscope::rules {
namespace {

// Whether a library that has the algorithm may be given a rule for it.
bool is_allowed(LibraryFamily family, Collective collective, const std::string& name, int ranks = 4,
                bool commutative = false, const char* default_segment = "0") {
  Catalogue catalogue;
  catalogue.family = family;
  catalogue.selection_tree = "{}";
  catalogue.entries.push_back(
      {collective, name.substr(0, name.find(':')), "", {segment_parameter(default_segment)}});
  return !refuse_in_file(catalogue, {collective, ranks}, name, commutative);
}

TEST(AllowList, AnUnknownAlgorithmIsRefusedEvenWithAPromise) {
  for (const LibraryFamily family :
       {LibraryFamily::openmpi, LibraryFamily::mpich, LibraryFamily::intelmpi}) {
    EXPECT_TRUE(is_allowed(family, Collective::allreduce, "mpi/recursive_doubling"));
    EXPECT_FALSE(is_allowed(family, Collective::allreduce, "mpi/allgather_reduce", 4, true));
  }
}

TEST(AllowList, OnlyAReductionMayBeCutIntoSegments) {
  EXPECT_TRUE(is_allowed(LibraryFamily::openmpi, Collective::bcast, "mpi/binomial"));
  EXPECT_FALSE(is_allowed(LibraryFamily::openmpi, Collective::bcast, "mpi/binomial:segment=8KiB"));
  EXPECT_FALSE(
      is_allowed(LibraryFamily::openmpi, Collective::bcast, "mpi/binomial", 4, false, "8192"));
  EXPECT_TRUE(
      is_allowed(LibraryFamily::openmpi, Collective::reduce, "mpi/in-order_binary:segment=8KiB"));
}

TEST(AllowList, ReorderingOperandsNeedsThePromiseThatTheyCommute) {
  EXPECT_FALSE(is_allowed(LibraryFamily::openmpi, Collective::allreduce, "mpi/ring"));
  EXPECT_TRUE(is_allowed(LibraryFamily::openmpi, Collective::allreduce, "mpi/ring", 4, true));
}

TEST(AllowList, ACollectiveWhoseSizeRanksMayDisagreeOnGetsNoRule) {
  EXPECT_FALSE(is_allowed(LibraryFamily::openmpi, Collective::gather, "mpi/binomial"));
  EXPECT_FALSE(is_allowed(LibraryFamily::openmpi, Collective::scatter, "mpi/binomial"));
  EXPECT_FALSE(is_allowed(LibraryFamily::openmpi, Collective::allgather, "mpi/ring"));
  EXPECT_FALSE(is_allowed(LibraryFamily::openmpi, Collective::alltoall, "mpi/pairwise"));
  EXPECT_FALSE(is_allowed(LibraryFamily::mpich, Collective::alltoallv, "mpi/scattered"));
}

TEST(AllowList, MpichsRecursiveDoublingNeedsAPowerOfTwo) {
  for (const Collective collective : {Collective::allgather, Collective::allgatherv}) {
    EXPECT_TRUE(is_allowed(LibraryFamily::mpich, collective, "mpi/recursive_doubling", 8));
    EXPECT_FALSE(is_allowed(LibraryFamily::mpich, collective, "mpi/recursive_doubling", 6));
  }
}

TEST(StoredTable, IntelsVariablesAndSettingsLoseWhatIsUnsafe) {
  DecisionTable table;
  table.family = LibraryFamily::intelmpi;
  table.rules = {{{Collective::allreduce, 4}, Layer::library, 0, 63, "mpi/shm_flat"},
                 {{Collective::allreduce, 4}, Layer::library, 64, 128, "mpi/rabenseifner"},
                 {{Collective::gather, 4}, Layer::library, 0, 128, "mpi/binomial"}};
  table.settings = {{"I_MPI_ADJUST_BCAST", "7"}, {"I_MPI_FABRICS", "shm"}};
  table.variables = {{"I_MPI_ADJUST_ALLREDUCE", "10:0-63@4-4;2:64-128@4-4"},
                     {"I_MPI_ADJUST_GATHER", "1:0-32@4-4"},
                     {"I_MPI_ADJUST_BCAST", "7"},
                     {"I_MPI_FABRICS", "shm"}};
  const SafeEnvironment safe = safe_environment_of(table, "nowhere");
  EXPECT_THAT(safe.variables,
              testing::ElementsAre(testing::Pair("I_MPI_ADJUST_ALLREDUCE", "0:0-63;2:64-128;0"),
                                   testing::Pair("I_MPI_FABRICS", "shm")));
  EXPECT_THAT(safe.warnings, testing::Contains(testing::HasSubstr("is left out")).Times(3));
}

TEST(StoredTable, IntelsRulesAreConfinedToTheirSizesAndOneRankCount) {
  DecisionTable table;
  table.family = LibraryFamily::intelmpi;
  table.rules = {{{Collective::allreduce, 8}, Layer::library, 0, 63, "mpi/rabenseifner"}};
  table.variables = {{"I_MPI_ADJUST_ALLREDUCE", "2:0-63@8-8"}};
  const auto confined = testing::ElementsAre(testing::Pair("I_MPI_ADJUST_ALLREDUCE", "2:0-63;0"));
  EXPECT_THAT(safe_environment_of(table, "nowhere").variables, confined);
  table.rules.push_back(
      {{Collective::allreduce, 4}, Layer::library, 0, 99, "mpi/recursive_doubling"});
  const SafeEnvironment safe = safe_environment_of(table, "nowhere");
  EXPECT_THAT(safe.variables, confined);
  EXPECT_THAT(safe.warnings, testing::Contains(testing::HasSubstr("one rank count")));
}

TEST(StoredTable, MpichsTreeIsPatchedAgainWithoutAnUnsafeRule) {
  const support::Json own{{"comm_type=intra", {{"algorithm=own", support::Json::object()}}}};
  Catalogue catalogue;
  catalogue.family = LibraryFamily::mpich;
  catalogue.selection_tree =
      support::Json{{"collective=allgather", own}, {"collective=bcast", own}}.dump();
  catalogue.entries = {{Collective::allgather, "mpi/recursive_doubling", ""},
                       {Collective::bcast, "mpi/binomial", ""}};
  const Rule unsafe{{Collective::allgather, 6}, Layer::library, 0, 96, "mpi/recursive_doubling"};
  const Rule sound{{Collective::bcast, 6}, Layer::library, 8, 96, "mpi/binomial"};
  const LibraryFiles stored = write_library_files({unsafe, sound}, catalogue);
  const LibraryFiles wanted = write_library_files({sound}, catalogue);
  DecisionTable table;
  table.family = LibraryFamily::mpich;
  table.rules = {unsafe, sound};
  table.variables = stored.variables;
  table.file_variables = stored.file_variables;
  table.checksums[mpich_file] = checksum_of(stored.contents.at(mpich_file));
  std::string directory = fs::temp_directory_path() / "collscope-XXXXXX";
  ASSERT_NE(mkdtemp(directory.data()), nullptr);
  support::replace_file(fs::path(directory) / mpich_file, stored.contents.at(mpich_file));

  SafeEnvironment safe = safe_environment_of(table, directory);
  fs::remove_all(directory);
  const std::string variable = stored.file_variables.begin()->first;
  EXPECT_EQ(support::read_file(safe.variables.at(variable)), wanted.contents.at(mpich_file));
  safe.variables.erase(variable);
  EXPECT_EQ(safe.variables, wanted.variables);
}

TEST(ConformanceCalls, StayInsideTheRuleAndReachBothEnds) {
  const Rule rule{{Collective::reduce_scatter, 3}, Layer::library, 100, 32767, "mpi/butterfly"};
  const std::vector<ConformanceCall> calls = conformance_calls(rule, false);
  EXPECT_EQ(calls.front().bytes, 102);
  EXPECT_EQ(calls.back().bytes, 32766);
  for (const ConformanceCall& call : calls) {
    EXPECT_TRUE(rule.covers(call.bytes));
    EXPECT_EQ(call.bytes % (3 * element_bytes(call, 3)), 0);
  }
  EXPECT_EQ(parse_conformance_calls(to_text(calls)), calls);
  const auto has_order =
      testing::Contains(testing::Field(&ConformanceCall::reduction, Reduction::noncommutative));
  EXPECT_THAT(calls, has_order);
  EXPECT_THAT(conformance_calls(rule, true), testing::Not(has_order));
}

TEST(ConformanceCalls, ReachASizeThatDoesNotDivideAmongTheRanks) {
  const Rule rule{{Collective::reduce_scatter, 3}, Layer::library, 4096, 4096, "mpi/butterfly"};
  EXPECT_THAT(conformance_calls(rule, false),
              testing::Contains(testing::Field(&ConformanceCall::bytes, 4096)));
}

}  // namespace
}  // namespace collscope::rules
