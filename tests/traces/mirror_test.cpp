#include "formats/traces/mirror.hpp"

#include "support.hpp"

namespace collscope::traces {
namespace {

workload::Workload mirrored(std::vector<workload::RankGroup> groups,
                            const WorkloadOptions& options = {}) {
  workload::Workload workload;
  workload.ranks.push_back({{.groups = std::move(groups)}, std::make_shared<workload::Events>(1)});
  mirror_first_rank(workload, options);
  return workload;
}

TEST(Mirror, GroupsWithoutMembersFollowMegatronsOrderAndSaySo) {
  const workload::Workload workload =
      mirrored({{.name = "tp", .stated_size = 2}, {.name = "dp", .stated_size = 3}});
  ASSERT_EQ(workload.ranks.size(), 6);
  EXPECT_THAT(workload.ranks[3].section.groups[0].members, ElementsAre(2, 3));
  EXPECT_THAT(workload.ranks[3].section.groups[1].members, ElementsAre(1, 3, 5));
  EXPECT_THAT(workload.header.notes, testing::Contains(HasSubstr("dp are taken to lie 2 apart")));
}

TEST(Mirror, KnownMembersGiveTheStride) {
  const workload::Workload workload = mirrored({{.members = {0, 2}}}, {.sources = {}, .ranks = 8});
  ASSERT_EQ(workload.ranks.size(), 8);
  EXPECT_THAT(workload.ranks[7].section.groups[0].members, ElementsAre(5, 7));
}

TEST(Mirror, GroupsThatCannotTileTheJobAreRefused) {
  EXPECT_THAT(rejection([] {
                mirrored({{.members = {0, 1, 3}}});
              }),
              HasSubstr("not evenly spaced"));
  EXPECT_THAT(rejection([] {
                mirrored({{.members = {0, 1, 2}}}, {.sources = {}, .ranks = 8});
              }),
              HasSubstr("do not divide"));
}

}  // namespace
}  // namespace collscope::traces
