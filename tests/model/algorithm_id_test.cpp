#include "model/algorithm_id.hpp"

#include <gtest/gtest.h>

namespace collscope {
namespace {

TEST(AlgorithmId, SplitsANameIntoItsParts) {
  const AlgorithmId id("ref/ring@agent:agents=2:segment=64KiB");
  EXPECT_EQ(id.family, "ref");
  EXPECT_EQ(id.name, "ring");
  EXPECT_EQ(id.executor, "agent");
  EXPECT_EQ(id.number("segment", 0), 65536);
  EXPECT_EQ(id.number("window", 8), 8);
}

TEST(AlgorithmId, AnExecutorTakesThePlaceOfItsFamily) {
  EXPECT_TRUE(abilities_of("ref/ring").can_be_preloaded);
  EXPECT_FALSE(abilities_of("ref/ring@nccl").can_be_preloaded);
  EXPECT_EQ(abilities_of("ref/ring@nccl").backend, "nccl");
}

TEST(AlgorithmId, NoBackEndServesAForeignName) {
  EXPECT_EQ(abilities_of("default").backend, "library");
  for (const char* name : {"ring_over", "pico/ring", "ref/ring@elsewhere", ""}) {
    EXPECT_EQ(abilities_of(name).backend, "") << name;
  }
}

}  // namespace
}  // namespace collscope
