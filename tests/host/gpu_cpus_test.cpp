#include "host/gpu_cpus.hpp"

#include "host/cpus.hpp"
#include "support.hpp"

namespace collscope::host {
namespace {

GpuRankCpus rank_on(const char* allowed, const char* near, int threads_per_core = 1) {
  return {parse_cpu_list(allowed), parse_cpu_list(near), threads_per_core};
}

std::string binding_of(const std::vector<GpuRankCpus>& node, int rank) {
  const GpuBinding binding = binding_near_gpu(node, rank);
  return format_cpu_list(binding.threads) + (binding.has_enough_cores() ? "" : " is too few");
}

TEST(GpuBinding, UnboundRanksTakeTheCoresBesideTheirGpus) {
  const std::vector node{rank_on("0-15", "8-15"), rank_on("0-15", "8-15"), rank_on("0-15", "0-7")};
  EXPECT_EQ(binding_of(node, 0), "8-15");
  EXPECT_EQ(binding_near_gpu(node, 0).sharers, 2);
  EXPECT_EQ(binding_of(node, 2), "0-7");
}

TEST(GpuBinding, ARankNeverLeavesTheLaunchersBinding) {
  EXPECT_EQ(binding_of({rank_on("0-3", "8-15")}, 0), "0-3");
  EXPECT_EQ(binding_of({rank_on("4-11", "8-15")}, 0), "8-11");
  EXPECT_EQ(binding_of({rank_on("0-3", "")}, 0), "0-3");
}

TEST(GpuBinding, EachRankNeedsTwoWholeCores) {
  EXPECT_EQ(binding_of({rank_on("0-7", "0-2"), rank_on("0-7", "0-2")}, 0), "0-7");
  EXPECT_EQ(binding_of({rank_on("0-2", ""), rank_on("0-2", "")}, 1), "0-2 is too few");
  EXPECT_EQ(binding_of({rank_on("0,64", "0-127", 2)}, 0), "0,64 is too few");
}

}  // namespace
}  // namespace collscope::host
