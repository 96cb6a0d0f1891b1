#include "formats/traces/transformer.hpp"

#include <numeric>

#include "support.hpp"

namespace collscope::traces {
namespace {

Model tiny_model() {
  return {.name = "tiny",
          .layers = 2,
          .hidden = 8,
          .heads = 2,
          .kv_heads = 2,
          .ffn = 16,
          .vocabulary = 10,
          .sequence = 4};
}

// The weights are two tables, and for each layer attention, two norms and the feed-forward block.
constexpr Count tiny_weight_bytes = Count{2} * (2 * 10 * 8 + 2 * (4 * 8 * 8 + 2 * 8 + 3 * 8 * 16));

// The sizes of the first rank's calls of this collective, but for the norm of the gradients.
std::vector<Count> generated_bytes(const Model& model, Collective collective) {
  const workload::Workload workload = generate_training(model);
  std::vector<Count> sizes;
  for (const workload::Event& event : *workload.ranks[0].events) {
    if (!event.is_wait() && event.collective == collective && event.datatype == model.datatype)
      sizes.push_back(event.bytes);
  }
  return sizes;
}

Count sum_of_bytes(const std::vector<Count>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Count{0});
}

TEST(Transformer, DataParallelismReducesEachWeightOnceInBuckets) {
  Model model = tiny_model();
  model.data = 2;
  model.micro_batches = 3;
  model.bucket_bytes = 1024;
  EXPECT_THAT(generated_bytes(model, Collective::allreduce),
              ElementsAre(1024, 1024, tiny_weight_bytes - 2048));
}

TEST(Transformer, ShardedWeightsAreGatheredTwiceAndScatteredOnce) {
  Model model = tiny_model();
  model.data = 2;
  model.sharded = true;
  EXPECT_EQ(sum_of_bytes(generated_bytes(model, Collective::allgather)), 2 * tiny_weight_bytes);
  EXPECT_EQ(sum_of_bytes(generated_bytes(model, Collective::reduce_scatter)), tiny_weight_bytes);
}

TEST(Transformer, TensorParallelismReducesActivationsFourTimesForEachLayerAndTwiceMore) {
  Model model = tiny_model();
  model.tensor = 2;
  EXPECT_EQ(generated_bytes(model, Collective::allreduce),
            std::vector<Count>(4 * 2 + 2, Count{4} * 8 * 2));
}

TEST(Transformer, NeighbouringStagesMakeTheirMessagesInOneOrder) {
  Model model = tiny_model();
  model.pipeline = 2;
  model.micro_batches = 3;
  const workload::Workload workload = generate_training(model);
  ASSERT_EQ(workload.ranks.size(), 2);
  for (const workload::RankProgram& rank : workload.ranks) {
    std::vector<int> senders;
    for (const workload::Event& event : *rank.events) {
      if (event.is_message) senders.push_back(event.root);
    }
    EXPECT_THAT(senders, ElementsAre(0, 0, 1, 0, 1, 1));
  }
}

}  // namespace
}  // namespace collscope::traces
