#include "formats/rules/library_files.hpp"

#include <sstream>

#include "support.hpp"
#include "support/json_file.hpp"

namespace collscope::rules {
namespace {

using testing::Pair;

Catalogue library_with(LibraryFamily family, std::vector<Catalogue::Entry> entries = {}) {
  Catalogue catalogue;
  catalogue.family = family;
  catalogue.entries = std::move(entries);
  const support::Json own{{"comm_type=intra", "own"}, {"comm_type=inter", "between"}};
  catalogue.selection_tree =
      support::Json{{"collective=allreduce", own}, {"collective=alltoall", own}}.dump();
  return catalogue;
}

// What Open MPI reads of its file: the numbers, without the comments.
std::string numbers_in(const std::string& text) {
  std::istringstream lines(text);
  std::string numbers;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    for (std::string word; words >> word;) numbers += word + " ";
  }
  return numbers;
}

TEST(OpenMpiFile, LeavesOtherSizesAndRankCountsToTheDefault) {
  const Catalogue catalogue = library_with(
      LibraryFamily::openmpi,
      {{Collective::reduce, "mpi/binomial", "algorithm = 5", {segment_parameter("0")}}});
  const LibraryFiles files = write_library_files(
      {{{Collective::reduce, 4}, Layer::library, 64, 127, "mpi/binomial:segment=1KiB"}}, catalogue);
  EXPECT_EQ(numbers_in(files.contents.at(open_mpi_file)),
            "1 11 3 "
            "1 1 0 0 0 0 "
            "4 3 0 0 0 0 64 5 0 1024 128 0 0 0 "
            "5 1 0 0 0 0 ");
  EXPECT_THAT(files.variables, ElementsAre(Pair("OMPI_MCA_coll_tuned_use_dynamic_rules", "1")));
  EXPECT_THAT(files.file_variables,
              ElementsAre(Pair("OMPI_MCA_coll_tuned_dynamic_rules_filename", open_mpi_file)));
}

TEST(MpichFile, GuardsARuleAndKeepsTheLibrarysTreeElsewhere) {
  const LibraryFiles files = write_library_files(
      {{{Collective::allreduce, 4}, Layer::library, 64, 127, "mpi/ring"}},
      library_with(LibraryFamily::mpich, {{Collective::allreduce, "mpi/ring", ""}}));
  const support::Json tree = support::Json::parse(files.contents.at(mpich_file));
  // MPICH takes the first branch that matches, so the order of the keys is compared too.
  EXPECT_EQ(tree["collective=allreduce"].dump(), support::Json::parse(R"({
    "comm_type=intra": {
      "comm_size<4": "own",
      "comm_size<=4": {
        "avg_msg_size<=63": "own",
        "avg_msg_size<=127": {"is_commutative=yes": {"algorithm=MPIR_Allreduce_intra_ring": {}},
                              "is_commutative=no": "own"},
        "avg_msg_size=any": "own"},
      "comm_size=any": "own"},
    "comm_type=inter": "between"})")
                                                     .dump());
  EXPECT_EQ(tree["collective=alltoall"]["comm_type=intra"].dump(), "\"own\"");
  EXPECT_THAT(files.variables, ElementsAre(Pair("MPIR_CVAR_ALLREDUCE_DEVICE_COLLECTIVE", "0")));
}

TEST(MpichFile, SizesAnAlltoallByItsBlockAndSparesCallsInPlace) {
  const LibraryFiles files = write_library_files(
      {{{Collective::alltoall, 4}, Layer::library, 0, 1024, "mpi/brucks"}},
      library_with(LibraryFamily::mpich, {{Collective::alltoall, "mpi/brucks", ""}}));
  const support::Json branch = support::Json::parse(
      files.contents.at(mpich_file))["collective=alltoall"]["comm_type=intra"]["comm_size<=4"];
  EXPECT_EQ(branch.at("is_sendbuf_inplace=yes").dump(), "\"own\"");
  EXPECT_TRUE(branch.at("is_sendbuf_inplace=no").contains("avg_msg_size<=256"));
}

TEST(NcclFiles, HaveALineForEachDeviceRuleThatTheyCanExpress) {
  const Series series{Collective::reduce_scatter, 8, 2, Memory::device};
  const LibraryFiles files = write_library_files(
      {{{Collective::bcast, 4, 0, Memory::device}, Layer::library, 0, 9, "nccl/ring+ll"},
       {series, Layer::library, 0, 99, "nccl/collnet_direct+simple:channels=4"},
       {series, Layer::library, 100, 200, "nccl/ring"},
       {series, Layer::library, 201, 300, "nccl/default:channels=2"}},
      library_with(LibraryFamily::openmpi));
  EXPECT_THAT(files.contents.at("nccl.conf"),
              AllOf(testing::StartsWith("collscope-nccl 3\n"),
                    testing::EndsWith("\nbcast 4 0 0 9 ring ll 0 4 0\n"
                                      "reduce_scatter 8 2 0 99 collnet_direct simple 4 8 2\n"
                                      "reduce_scatter 8 2 100 200 ring any 0 8 2\n"
                                      "reduce_scatter 8 2 201 300 any any 2 8 2\nend\n")));
  EXPECT_THAT(files.contents.at("nccl-tuner.csv"),
              testing::HasSubstr("\nbroadcast,0,9,ring,ll,-1,-1,4\n"
                                 "reducescatter,0,99,collnet_direct,simple,4,2,8\n# left out"));
  EXPECT_THAT(files.file_variables, ElementsAre(Pair("COLLSCOPE_NCCL_RULES", "nccl.conf")));
}

TEST(NcclFiles, TakeChannelsAndNoOtherParameter) {
  const auto refusal = [](const char* name) {
    return refuse_in_file({}, {Collective::allreduce, 8, 2, Memory::device}, name, false);
  };
  EXPECT_EQ(refusal("nccl/ring+ll:channels=8"), std::nullopt);
  EXPECT_EQ(refusal("nccl/ring+ll:channels=8:graph=1"), "NCCL's tuner cannot set graph");
}

TEST(LibraryFiles, PreloadRulesReachNoLibrary) {
  const LibraryFiles files =
      write_library_files({{{Collective::allreduce, 4}, Layer::preload, 0, 8, "ref/ring"}},
                          library_with(LibraryFamily::openmpi));
  EXPECT_TRUE(files.contents.empty());
  EXPECT_TRUE(files.variables.empty());
}

TEST(LibraryFiles, GiveAPredictedRuleItsWholeRangeOfRanks) {
  std::vector<Rule> rules{
      {{Collective::allreduce, 4, 1}, Layer::library, 0, 99, "mpi/recursive_doubling"}};
  rules.push_back(rules[0]);
  rules[1].series.ranks = 5;
  rules[1].prediction = {7, 2};
  const std::vector<Catalogue::Entry> entries{
      {Collective::allreduce, "mpi/recursive_doubling", "algorithm = 3"}};
  const LibraryFiles files =
      write_library_files(rules, library_with(LibraryFamily::openmpi, entries));
  EXPECT_THAT(files.contents.at(open_mpi_file),
              AllOf(testing::HasSubstr("5 2  # from 5 ranks\n0 3 0 0"),
                    testing::EndsWith("8 1  # from 8 ranks\n0 0 0 0\n")));
  EXPECT_EQ(support::Json::parse(files.contents.at(open_mpi_json_file)), support::Json::parse(R"({
    "rule_file_version": 3, "module": "tuned", "collectives": {"allreduce": [
      {"comm_size_min": 4, "comm_size_max": 4, "comm_rank_distribution": "single-node",
       "rules": [{"msg_size_min": 0, "msg_size_max": 99, "alg": 3}]},
      {"comm_size_min": 5, "comm_size_max": 7, "rules": [{"msg_size_min": 0, "msg_size_max": 99, "alg": 3}]}]}})"));
  EXPECT_THAT(write_library_files(rules, library_with(LibraryFamily::mpich, entries))
                  .contents.at(mpich_file),
              AllOf(testing::HasSubstr("comm_size<5"), testing::HasSubstr("comm_size<=7")));
}

TEST(LibraryFiles, RefuseARangeThatHoldsACountOnWhichMpichAborts) {
  Rule rule{{Collective::allgather, 8, 1}, Layer::library, 0, 99, "mpi/recursive_doubling"};
  const Catalogue mpich =
      library_with(LibraryFamily::mpich, {{Collective::allgather, rule.algorithm, ""}});
  EXPECT_FALSE(refuse_in_file(mpich, rule, false));
  rule.prediction = {16, 1};
  EXPECT_TRUE(refuse_in_file(mpich, rule, false));
}

}  // namespace
}  // namespace collscope::rules
