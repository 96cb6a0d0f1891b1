// One step of training a transformer, generated from the keys in docs/workloads.md.
#pragma once

#include "workload/workload.hpp"

namespace collscope::traces {

struct Model {
  std::string name;
  Count layers = 0;
  Count hidden = 0;
  Count heads = 32;
  /// 0 for as many as `heads`.
  Count kv_heads = 0;
  /// The width of the gated feed-forward block.
  Count ffn = 0;
  Count vocabulary = 32000;
  Count sequence = 4096;
  /// 0 for a dense model.
  Count experts = 0;
  Count experts_per_token = 2;

  Count data = 1;
  Count tensor = 1;
  Count pipeline = 1;
  /// Among the data-parallel ranks.
  Count expert = 1;
  bool sharded = false;
  bool sequence_parallel = false;

  Count micro_batch = 1;
  Count micro_batches = 1;
  Count bucket_bytes = 25 << 20;
  Datatype datatype = Datatype::bfloat16;
  /// What one rank sustains.
  double tflops = 400;
};

/// `changes` are `key=value`. `ranks`, unless 0, decides the data parallelism. Throws InputError.
Model read_model(const std::string& text, const fs::path& file,
                 const std::vector<std::string>& changes, int ranks);

workload::Workload generate_training(const Model& model);

}  // namespace collscope::traces
