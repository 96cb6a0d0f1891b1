#include "plan/call_cost.hpp"

#include <algorithm>
#include <cmath>

#include <collscope/error.hpp>

#include "formats/exchange/algorithm_files.hpp"
#include "model/algorithm_id.hpp"

namespace collscope::plan {
namespace {

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words,
                             [&](std::string_view it) { return name.find(it) != name.npos; });
}

// The costs are those of Thakur, Rabenseifner and Gropp (IJHPCA 19(1), 2005). A name that says
// nothing, such as `default`, gets the kind that libraries choose for long vectors.
CallWork work_of_kind(const AlgorithmId& id, const Call& call) {
  const double p = call.ranks;
  const double lg = std::ceil(std::log2(p));
  const auto n = static_cast<double>(call.bytes());
  const auto is = [&](std::initializer_list<std::string_view> words) {
    return mentions(id.name, words);
  };
  const bool is_ring = is({"ring"});
  const bool is_linear = is({"linear", "direct", "naive"});
  const auto pipeline = [&](double hops) {
    const auto segment = static_cast<double>(id.number("segment", 0));
    const double piece = segment > 0 ? std::min(segment, n) : n;
    return CallWork{hops + n / std::max(piece, 1.0), n + hops * piece};
  };
  if (is_one_sided(call.collective)) return {2, n};
  if (is_point_to_point(call.collective)) return {1, n};
  switch (base_of(call.collective)) {
    case Collective::allreduce:
      if (is_linear || is({"allgather_reduce"})) return {2, 2 * p * n, 2 * p};
      if (is_ring) return {2 * p, 2 * n};
      if (is({"recursive_doubling", "recursive_multiplying"})) return {lg, lg * n};
      return {2 * lg,
              is({"nonoverlapping", "reduce_bcast", "nomial", "tree"}) ? 2 * lg * n : 2 * n};
    case Collective::bcast:
    case Collective::reduce:
      if (is_linear) return {1, p * n, p};
      if (is({"pipeline", "chain"}) && !is({"tree"})) return pipeline(is({"chain"}) ? p / 4 : p);
      if (is_ring) return {p + lg, 2 * n};
      if (is({"scatter", "rabenseifner"})) return {2 * lg, 2 * n};
      return {lg, is({"binary", "knomial"}) ? 2 * lg * n : lg * n};
    case Collective::alltoall:
      return is({"bruck"}) ? CallWork{lg, lg * n / 2} : CallWork{p, n};
    case Collective::barrier:
      return is_ring ? CallWork{2 * p} : CallWork{2 * lg, 0, is_linear ? 2 * p : 0};
    default:
      if (is({"overlapping", "reduce_scatterv"})) return {lg, (lg + 1) * n, p};
      if (is_ring || is({"neighbor", "pairwise"})) return {p, n};
      if (!has_blocks(call.collective))
        return is_linear ? CallWork{p, p * n} : CallWork{lg, lg * n};
      // A linear gather ends there, and a linear allgather broadcasts what it has gathered.
      if (is_linear) return {lg, has_root(call.collective) ? n : lg * n, p};
      return {lg, n};
  }
}

CallWork declared_work(const Case& which, const AlgorithmId& id, int nodes) {
  const ChosenAlgorithm chosen = exchange::choose_algorithm(which);
  const double p = which.call.ranks;
  const auto n = static_cast<double>(which.call.bytes());
  const cost::Variables variables{p, static_cast<double>(nodes), n, chosen.arguments};
  CallWork work{chosen.algorithm.rounds(variables), chosen.algorithm.bytes(variables)};
  // The declared bytes are one rank's, but each rank of a chain waits for a whole segment.
  if (id.name == "chain" && chosen.arguments.has("segment")) {
    const auto segment = static_cast<double>(chosen.arguments["segment"]);
    work.bytes += p * (segment > 0 ? std::min(segment, n) : n);
  }
  if (mentions(id.name,
               {"linear", "block_by_block", "window", "interleaved", "reduce_scatter_allgather"})) {
    work.messages = p;
  }
  return work;
}

}  // namespace

CallWork work_of(const Case& which, int nodes) {
  const AlgorithmId id(which.algorithm);
  CallWork work;
  try {
    work = id.abilities().has_schedules ? declared_work(which, id, nodes)
                                        : work_of_kind(id, which.call);
    // A plug-in's formula may divide by an empty vector's size.
    if (!std::isfinite(work.rounds + work.bytes)) work = work_of_kind(id, which.call);
  } catch (const InputError&) {
    // The run has outlived its algorithm's file.
    work = work_of_kind(AlgorithmId(default_algorithm), which.call);
  }
  work.messages = std::max(work.messages, work.rounds);
  return work;
}

// The constants are round numbers that cover PICO's measurements on Leonardo and Fugaku; see
// docs/performance.md.
double model_call_ns(const Case& which, int nodes) {
  const Call& call = which.call;
  const CallWork work = work_of(which, nodes);
  const double round_ns = nodes > 1 ? 5000 : 500;
  const double message_ns = nodes > 1 ? 2000 : 200;
  // Each level of a network is shared by more nodes.
  double byte_ns = 0.3 * (1 + 0.1 * std::log2(nodes));
  // A reduction also reads and writes each byte that it receives.
  if (reduces(call.collective)) byte_ns += 0.1;
  if (call.memory == Memory::device) byte_ns /= 4;
  // A node's ranks share its memory and its link. In an alltoall, all their bytes cross the link.
  const double sharers = static_cast<double>(call.world_ranks()) / nodes;
  const bool crosses = base_of(call.collective) == Collective::alltoall && nodes > 1;
  const bool is_one_rank_busy = has_root(call.collective) || work.messages > 4 * work.rounds;
  if (crosses || !is_one_rank_busy)
    byte_ns *= std::max(std::sqrt(sharers), crosses ? sharers / 4 : 1);
  return round_ns * std::max(work.rounds, 1.0) + message_ns * (work.messages - work.rounds) +
         byte_ns * work.bytes;
}

}  // namespace collscope::plan
