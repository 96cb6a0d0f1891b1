#include "calibrate/message_steps.hpp"

#include <algorithm>
#include <set>

#include "schedule/registry.hpp"

namespace collscope::calibrate {
namespace {

struct RankSchedule {
  int rank;
  Schedule schedule;
};

// The ranks under the first switch stand for all. Of a full node, a few stand for the rest.
std::set<int> sampled_ranks(int ranks, int ranks_per_node) {
  constexpr int most_sampled = 32;
  const int under_leaf = std::min(ranks, nodes_per_leaf * ranks_per_node);
  std::set<int> sample{0, std::min(1, under_leaf - 1)};
  for (int i = 0; i < most_sampled; ++i)
    sample.insert(under_leaf - 1 - i * under_leaf / most_sampled);
  return sample;
}

// The shares count every sampled rank's messages, and the rest is the first rank's.
MessageStep step_of(const std::vector<RankSchedule>& ranks, std::size_t position, int element_bytes,
                    int per_node) {
  MessageStep step;
  int all_messages = 0;
  for (const auto& [rank, schedule] : ranks) {
    for (const Operation& it : schedule.steps[position].operations) {
      if (!it.is_outgoing()) continue;
      ++all_messages;
      if (it.peer / per_node != rank / per_node) ++step.off_node;
      if (it.peer >= nodes_per_leaf * per_node) ++step.off_leaf;
      if (rank != ranks.front().rank) continue;
      ++step.messages;
      step.bytes += it.count * element_bytes;
      step.largest_bytes = std::max(step.largest_bytes, it.count * element_bytes);
    }
  }
  step.off_node /= std::max(all_messages, 1);
  step.off_leaf /= std::max(all_messages, 1);
  return step;
}

// A step in which the rank only receives lasts as long as its peer's message.
void add_local_work(const Step& step, int element_bytes, MessageStep& messages, CallSteps& call) {
  const bool only_receives = messages.messages == 0;
  for (const Operation& it : step.operations) {
    const Count bytes = it.count * element_bytes;
    if (it.kind == Operation::Kind::copy) ++call.copies[bytes];
    if (it.kind == Operation::Kind::reduce || it.kind == Operation::Kind::recv_reduce)
      ++call.reductions[bytes];
    if (!only_receives || !it.is_transfer()) continue;
    messages.messages = 1;
    messages.bytes += bytes;
    messages.largest_bytes = std::max(messages.largest_bytes, bytes);
    messages.off_node = call.ranks_per_node == 1 ? 1 : 0;
  }
}

}  // namespace

std::variant<CallSteps, std::string> steps_of(const Call& call, const std::string& algorithm,
                                              int ranks_per_node) {
  const ChosenAlgorithm chosen = choose_algorithm(call.collective, algorithm);
  if (chosen.refuses(call)) return "the reference schedule does not serve the call";
  const Placement placement = Placement::blocked(call.ranks, ranks_per_node);
  std::vector<RankSchedule> ranks;
  for (const int rank : sampled_ranks(call.ranks, ranks_per_node))
    ranks.push_back({rank, chosen.build(call, placement, rank)});
  const auto step_count = [](const RankSchedule& it) { return it.schedule.steps.size(); };
  const std::size_t most_steps = step_count(*std::ranges::max_element(ranks, {}, step_count));
  std::erase_if(ranks, [&](const RankSchedule& it) { return step_count(it) < most_steps; });

  const int element_bytes = size_bytes(call.datatype);
  CallSteps result{.ranks_per_node = ranks_per_node};
  int rounds = 0;
  for (std::size_t position = 0; position < most_steps; ++position) {
    MessageStep step = step_of(ranks, position, element_bytes, ranks_per_node);
    add_local_work(ranks.front().schedule.steps[position], element_bytes, step, result);
    if (step.messages == 0) continue;
    ++result.steps[step];
    ++rounds;
  }
  const cost::Variables variables{1.0 * call.ranks, 1.0 * placement.nodes(),
                                  static_cast<double>(call.bytes()), chosen.arguments};
  // In a tree, or where few ranks have any data, the longest path leads through many ranks.
  if (rounds == 0 || rounds < 0.75 * chosen.algorithm.rounds(variables) - 1)
    return "no one rank's steps make up the longest path";
  return result;
}

}  // namespace collscope::calibrate
