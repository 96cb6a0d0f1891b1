// Tensor and sequence parallelism follow Megatron-LM (Shoeybi et al., 2019; Korthikanti et al.,
// 2022), the pipeline runs one forward and one backward in turn (Narayanan et al., 2021), experts
// follow GShard (Lepikhin et al., 2020), and sharding PyTorch's FSDP (Zhao et al., 2023). A forward
// pass costs two operations for each weight and token, and a backward pass twice that.
#include "formats/traces/transformer.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <collscope/error.hpp>

namespace collscope::traces {
namespace {

// The positions of every rank's groups.
enum GroupKind {
  tensor_group,
  data_group,
  expert_group,
  expert_data_group,
  next_stage,
  last_stage,
  pipeline_group
};

// A layer, the embedding or the output head, as one rank holds it.
struct Unit {
  bool is_layer = false;
  Count weights = 0;
  Count expert_weights = 0;
  // Of its two halves, forward.
  double attention_flops = 0;
  double ffn_flops = 0;
};

class StageWriter {
 public:
  StageWriter(const Model& model, Count stage)
      : m_(model),
        is_first_(stage == 0),
        is_last_(stage == model.pipeline - 1),
        tokens_(model.sequence * model.micro_batch) {
    const Count table = m_.vocabulary * m_.hidden / m_.tensor;
    if (is_first_) units_.push_back({false, table});
    units_.insert(units_.end(), m_.layers / m_.pipeline, layer());
    if (is_last_) units_.push_back({false, table, 0, 0, flops_of(table)});

    // Two stages make the messages between them in one order, so neither need buffer.
    const Count warm_up = std::min(m_.pipeline - 1 - stage, m_.micro_batches);
    receive_activations();
    for (Count i = 0; i < m_.micro_batches + warm_up; ++i) {
      if (i < m_.micro_batches) pass(true, false);
      if (i < m_.micro_batches && !is_last_) message(next_stage, 0);
      if (i >= warm_up) {
        if (!is_last_) message(next_stage, 1);
        pass(false, i + 1 == m_.micro_batches + warm_up);
      }
      if (i + 1 < m_.micro_batches) receive_activations();
      if (i >= warm_up && !is_first_) message(last_stage, 1);
    }
    fill_buckets(data_group, 0, true);
    fill_buckets(expert_data_group, 0, true);
    wait_for(gradients_);
    // The norm of the gradients.
    for (const GroupKind group : {data_group, tensor_group, pipeline_group}) {
      if (call(Collective::allreduce, group, 1) < 0) continue;
      events.back().datatype = Datatype::float32;
      events.back().bytes = 4;
    }
  }

  workload::Events events;
  std::int64_t gap_ns = 0;

 private:
  double flops_of(Count weights) const {
    return 2 * static_cast<double>(weights) * static_cast<double>(tokens_);
  }

  Unit layer() const {
    const Count attention =
        (2 * m_.hidden * m_.hidden + 2 * m_.hidden * m_.hidden * m_.kv_heads / m_.heads) /
        m_.tensor;
    const Count ffn = 3 * m_.hidden * m_.ffn / m_.tensor;
    const bool is_dense = m_.experts == 0;
    return {
        true, attention + 2 * m_.hidden + (is_dense ? ffn : m_.hidden * m_.experts),
        ffn * m_.experts / m_.expert,
        flops_of(attention + m_.sequence * m_.hidden / m_.tensor),  // causal scores and their sum
        flops_of(is_dense ? ffn : ffn * m_.experts_per_token)};
  }

  Count size_of(GroupKind group) const {
    return std::array<Count, 7>{m_.tensor, m_.data, m_.expert,  m_.data / m_.expert,
                                2,         2,       m_.pipeline}
        .at(group);
  }

  // Its position among the calls; -1 if there is nothing to send.
  Count call(Collective collective, GroupKind group, Count elements, bool is_blocking = true) {
    const Count ranks = size_of(group);
    if (ranks == 1 || elements == 0) return -1;
    if (events.size() > 2'000'000)
      throw InputError(
          "a rank's step has over two million calls, the limit; see bucket and micro_batches");
    const Count padded = has_blocks(collective) ? (elements + ranks - 1) / ranks * ranks : elements;
    events.push_back({.collective = collective,
                      .group = group,
                      .bytes = padded * size_bytes(m_.datatype),
                      .datatype = m_.datatype,
                      .is_blocking = is_blocking,
                      .gap_ns = std::exchange(gap_ns, 0)});
    return calls_++;
  }

  void wait_for(std::vector<Count>& calls) {
    for (const Count it : std::exchange(calls, {})) {
      if (it >= 0) events.push_back({.awaited = it, .gap_ns = std::exchange(gap_ns, 0)});
    }
  }

  Count activations() const { return tokens_ * m_.hidden; }
  Count own_activations() const { return activations() / (m_.sequence_parallel ? m_.tensor : 1); }

  void message(GroupKind link, int sender) {
    call(Collective::bcast, link, std::max<Count>(own_activations(), 1));
    events.back().root = sender;
    events.back().is_message = true;
  }
  void receive_activations() {
    if (!is_first_) message(last_stage, 0);
  }

  void compute(double flops) { gap_ns += std::llround(std::min(flops / m_.tflops / 1e3, 1e13)); }

  // Attention, or the feed-forward block. Backward, the same calls come in the same order.
  void half_layer(double flops, bool has_experts) {
    const Count routed = has_experts ? own_activations() * m_.experts_per_token : 0;
    call(Collective::alltoall, expert_group, routed);
    if (m_.sequence_parallel) call(Collective::allgather, tensor_group, activations());
    compute(flops);
    call(m_.sequence_parallel ? Collective::reduce_scatter : Collective::allreduce, tensor_group,
         activations());
    call(Collective::alltoall, expert_group, routed);
  }

  std::vector<Count> start_for_weights(Collective collective, const Unit& unit) {
    if (!m_.sharded) return {};
    return {call(collective, data_group, unit.weights, false),
            call(collective, expert_data_group, unit.expert_weights, false)};
  }

  void fill_buckets(GroupKind group, Count weights, bool is_final = false) {
    const Count bucket = m_.bucket_bytes / size_bytes(m_.datatype);
    Count& held = unsent_[group];
    for (held += size_of(group) > 1 ? weights : 0; held >= bucket || (is_final && held > 0);
         held -= std::min(held, bucket)) {
      gradients_.push_back(call(Collective::allreduce, group, std::min(held, bucket), false));
    }
  }

  // Sharded weights are gathered one unit ahead.
  void pass(bool is_forward, bool ends_step) {
    std::vector<Unit> units = units_;
    if (!is_forward) std::ranges::reverse(units);
    const double cost = is_forward ? 1 : 2;
    std::vector<Count> gathering = start_for_weights(Collective::allgather, units[0]);
    for (std::size_t i = 0; i < units.size(); ++i) {
      const Unit& unit = units[i];
      wait_for(gathering);
      if (i + 1 < units.size()) gathering = start_for_weights(Collective::allgather, units[i + 1]);
      if (unit.is_layer && is_forward) half_layer(cost * unit.attention_flops, false);
      // The embedding sums its parts forward, and the head its input's gradient backward.
      if (unit.is_layer || is_forward == (unit.ffn_flops == 0)) {
        half_layer(cost * unit.ffn_flops, unit.expert_weights > 0);
      } else {
        compute(cost * unit.ffn_flops);
      }
      if (is_forward) continue;
      if (unit.is_layer) half_layer(cost * unit.attention_flops, false);
      for (const Count it : start_for_weights(Collective::reduce_scatter, unit))
        gradients_.push_back(it);
      if (m_.sharded || !ends_step) continue;
      fill_buckets(data_group, unit.weights);
      fill_buckets(expert_data_group, unit.expert_weights);
    }
  }

  const Model& m_;
  bool is_first_;
  bool is_last_;
  Count tokens_;
  std::vector<Unit> units_;
  Count calls_ = 0;
  std::vector<Count> gradients_;
  std::map<GroupKind, Count> unsent_;
};

// Tensor ranks are neighbours; then come the data ranks, with experts inside, and then the stages.
std::vector<workload::RankGroup> groups_of(const Model& m, Count rank) {
  const auto spaced = [&](const char* name, Count first, Count size, Count stride) {
    workload::RankGroup group{.name = name};
    for (Count i = 0; i < size; ++i) group.members.push_back(static_cast<int>(first + i * stride));
    return group;
  };
  const auto around = [&](const char* name, Count size, Count stride) {
    return spaced(name, rank - rank / stride % size * stride, size, stride);
  };
  const Count stage_ranks = m.tensor * m.data;
  const bool has_next = rank / stage_ranks + 1 < m.pipeline;
  const bool has_last = rank >= stage_ranks;
  return {around("tp", m.tensor, 1),
          around("dp", m.data, m.tensor),
          around("ep", m.expert, m.tensor),
          around("edp", m.experts > 0 ? m.data / m.expert : 1, m.tensor * m.expert),
          spaced("pp", rank, has_next ? 2 : 1, stage_ranks),
          spaced("pp", has_last ? rank - stage_ranks : rank, has_last ? 2 : 1, stage_ranks),
          around("pp", m.pipeline, stage_ranks)};
}

}  // namespace

workload::Workload generate_training(const Model& model) {
  const Count stage_ranks = model.tensor * model.data;
  workload::Workload workload{
      {model.name, "generated", "", static_cast<int>(stage_ranks * model.pipeline)}};
  for (Count stage = 0; stage < model.pipeline; ++stage) {
    StageWriter writer(model, stage);
    const auto events = std::make_shared<const workload::Events>(std::move(writer.events));
    for (Count rank = stage * stage_ranks; rank < (stage + 1) * stage_ranks; ++rank) {
      workload.ranks.push_back(
          {{static_cast<int>(rank), 0, writer.gap_ns, groups_of(model, rank)}, events});
    }
  }
  return workload;
}

}  // namespace collscope::traces
