#include "measure/observation.hpp"

#include "support.hpp"

namespace collscope::measure {
namespace {

std::string named(const Fingerprint& subject, const std::vector<Fingerprint>& references) {
  const Observation seen = identify_algorithm(subject, references);
  return seen.algorithm + (seen.fell_back ? "!" : "");
}

TEST(Observation, AKnownFallbackIsBelievedOnlyWhereTheTrafficAgrees) {
  const std::vector<Fingerprint> agreeing{{"mpi/a", "mpi/b", {}, {0, 1}},
                                          {"mpi/b", "", {}, {0, 1}}};
  EXPECT_EQ(named(agreeing[0], agreeing), "mpi/b!");
  EXPECT_EQ(named(agreeing[1], agreeing), "mpi/b");
  EXPECT_EQ(named({"default", "", {}, {0, 1}}, agreeing), "mpi/b");
  const std::vector<Fingerprint> mended{{"mpi/a", "mpi/b", {}, {0}}, {"mpi/b", "", {}, {1}}};
  EXPECT_EQ(named(mended[0], mended), "mpi/a");
}

TEST(Observation, AnUnknownFallbackShowsAsAnAmbiguity) {
  const std::vector<Fingerprint> all{{"mpi/a", "", {}, {0, 1}}, {"mpi/b", "", {}, {0, 1}}};
  EXPECT_EQ(named(all[1], all), "mpi/b|mpi/a");
}

TEST(Observation, NoTrafficProvesNothing) {
  const std::vector<Fingerprint> all{{"mpi/a", "mpi/b"}, {"mpi/b"}};
  EXPECT_EQ(named(all[0], all), "");
  EXPECT_EQ(named({"default"}, all), "");
}

TEST(Observation, TheLibrarysOwnErrorNeedsNoTraffic) {
  EXPECT_EQ(named({"mpi/a", "", Fingerprint::Verdict::applied}, {}), "mpi/a");
  EXPECT_EQ(named({"mpi/a", "", Fingerprint::Verdict::refused}, {}), "mpi/auto!");
  const std::vector<Fingerprint> all{{"mpi/a", "", Fingerprint::Verdict::refused, {0, 1}},
                                     {"mpi/b", "", Fingerprint::Verdict::applied, {0, 1}}};
  EXPECT_EQ(named(all[0], all), "mpi/b!");
}

}  // namespace
}  // namespace collscope::measure
