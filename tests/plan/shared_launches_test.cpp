#include "plan/shared_launches.hpp"

#include "support.hpp"

namespace collscope::plan {
namespace {

Catalogue::Entry forced(Collective collective, const char* variable,
                        std::vector<Collective> building_blocks = {}) {
  return {.collective = collective,
          .name = "",
          .summary = "",
          .environment = {variable},
          .launch_group = "all",
          .building_blocks = std::move(building_blocks)};
}

TEST(SharedLaunches, AnAlgorithmSharesNoLaunchWithItsOwnCollectiveOrItsBuildingBlocks) {
  const std::array entries{forced(Collective::allreduce, "A=3", {Collective::reduce}),
                           forced(Collective::allreduce, "A=8"), forced(Collective::reduce, "R=1"),
                           forced(Collective::gather, "G=1")};
  SharedLaunches launches;
  for (const Catalogue::Entry& entry : entries) launches.add(entry, Mode::blocking);
  EXPECT_THAT(launches.environment_of(entries[0], Mode::blocking), ElementsAre("A=3", "G=1"));
  EXPECT_THAT(launches.environment_of(entries[2], Mode::blocking), ElementsAre("A=8", "R=1"));
}

}  // namespace
}  // namespace collscope::plan
