// A rank gets one thread block for each peer and direction, and one for local work. Steps wait only
// for those whose chunks they touch. That relaxes lockstep, so it cannot deadlock however little
// the runtime buffers.
#include "formats/exchange/msccl_export.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <set>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/exchange/msccl_import.hpp"
#include "formats/exchange/proved_schedules.hpp"
#include "schedule/lowering.hpp"
#include "schedule/verify/data_flow.hpp"

namespace collscope::exchange {
namespace {

using StepType = MscclStep::Type;

constexpr Count most_chunks_in_a_step = 71;
constexpr int most_peers_on_a_channel = 32;

class BlockWriter {
 public:
  BlockWriter(MscclProgram& program, int rank, Count chunk, bool needs_channels)
      : program_(program),
        own_(program.ranks[rank]),
        rank_(rank),
        chunk_(chunk),
        needs_channels_(needs_channels) {}

  void add(const Step& step, const Schedule& schedule) {
    Step lowered = separate_copies(lower(step, schedule), schedule);
    own_.scratch_chunks = std::max(own_.scratch_chunks, scratch_extent(lowered) / chunk_);
    std::vector<Operation>& operations = lowered.operations;
    for (std::size_t i = 0; i < operations.size(); ++i) {
      const Operation op = operations[i];
      if (op.kind == Operation::Kind::send) put(StepType::s, op.peer, op.from, {}, op.count);
      if (op.kind == Operation::Kind::copy) put(StepType::cpy, -1, op.from, op.to, op.count);
      if (op.kind == Operation::Kind::reduce) add_reduction(op);
      if (op.kind != Operation::Kind::recv) continue;
      if (!can_fuse(step.operations[i], step)) {
        put(StepType::r, op.peer, {}, op.to, op.count);
        continue;
      }
      const Operation& fused = step.operations[i];
      put(StepType::rrc, op.peer, fused.from, fused.to, op.count);
      operations.erase(std::ranges::find_if(operations, [&](const Operation& it) {
        return it.kind == Operation::Kind::reduce && it.to == fused.to;
      }));
    }
  }

  void add_copy(Range to, Range from) {
    if (to != from) put(StepType::cpy, -1, Address::of(from), Address::of(to), to.count);
  }

 private:
  // A block and a position in it.
  using Place = std::pair<int, int>;
  struct Uses {
    Place writer{-1, -1};
    std::map<int, int> readers;
  };

  // Waiting for a send of the same step could deadlock, where the peer does likewise.
  static bool can_fuse(const Operation& receive, const Step& step) {
    return receive.kind == Operation::Kind::recv_reduce &&
           std::ranges::none_of(step.operations, [&](const Operation& it) {
             return it.is_transfer() && &it != &receive &&
                    ((it.reads() && it.source().overlaps(receive.target())) ||
                     (it.writes() && (it.target().overlaps(receive.target()) ||
                                      it.target().overlaps(receive.source()))));
           });
  }

  void add_reduction(const Operation& op) {
    if (op.to != op.from && op.to != op.right) put(StepType::cpy, -1, op.from, op.to, op.count);
    put(StepType::re, -1, op.to == op.right ? op.from : op.right, op.to, op.count);
  }

  int block_for(StepType type, int peer) {
    const bool sends = type == StepType::s;
    const auto [entry, is_new] = blocks_.try_emplace({peer, sends}, own_.blocks.size());
    if (is_new) {
      const int distance =
          peer < 0 ? 1 : wrap(sends ? peer - rank_ : rank_ - peer, program_.size());
      own_.blocks.push_back({sends ? peer : -1, sends ? -1 : peer,
                             needs_channels_ ? (distance - 1) / most_peers_on_a_channel : 0});
    }
    return entry->second;
  }

  // In place, the whole vector goes by the name of the larger buffer.
  Address in_chunks(Address address, Count beyond) const {
    const bool is_input = program_.is_in_place && address.buffer == Buffer::output &&
                          program_.collective != Collective::allgather;
    return {is_input ? Buffer::input : address.buffer, address.offset / chunk_ + beyond};
  }

  void put(StepType type, int peer, Address source, Address target, Count elements) {
    const int block = block_for(type, peer);
    for (Count done = 0; done < elements / chunk_; done += most_chunks_in_a_step) {
      MscclStep step{type, in_chunks(source, done), in_chunks(target, done),
                     std::min(most_chunks_in_a_step, elements / chunk_ - done)};
      std::vector<MscclStep>& steps = own_.blocks[block].steps;
      // A step has one wait, so further ones stand before it as nops.
      for (const auto& [other, position] : conflicts_of(step)) {
        int& known = awaited_.try_emplace({block, other}, -1).first->second;
        if (other == block || other < 0 || position <= known) continue;
        if (step.awaited_block >= 0)
          steps.push_back({.awaited_block = step.awaited_block, .awaited_step = step.awaited_step});
        step.awaited_block = other;
        step.awaited_step = known = position;
        own_.blocks[other].steps[position].is_awaited = true;
      }
      const int position = static_cast<int>(steps.size());
      for_each_use(step, [&](Uses& uses, bool writes) {
        if (writes) uses = {{block, position}, {}};
        if (!writes) uses.readers[block] = position;
      });
      steps.push_back(step);
    }
  }

  template <class Visit>
  void for_each_use(const MscclStep& step, Visit visit) {
    for (Count i = 0; i < step.count; ++i) {
      if (step.reads_source()) visit(uses_[{step.source.buffer, step.source.offset + i}], false);
      if (step.writes_target()) visit(uses_[{step.target.buffer, step.target.offset + i}], true);
    }
  }

  // The last conflicting step of each block.
  std::map<int, int> conflicts_of(const MscclStep& step) {
    std::map<int, int> last;
    const auto note = [&](Place it) { last[it.first] = std::max(last[it.first], it.second); };
    for_each_use(step, [&](const Uses& uses, bool writes) {
      note(uses.writer);
      if (writes) std::ranges::for_each(uses.readers, note);
    });
    return last;
  }

  MscclProgram& program_;
  MscclRank& own_;
  int rank_;
  Count chunk_;
  bool needs_channels_;
  std::map<std::pair<int, bool>, int> blocks_;
  std::map<std::pair<int, int>, int> awaited_;
  std::map<std::pair<Buffer, Count>, Uses> uses_;
};

// An element stands for an equal part of the vector: so many that ranks, a power of two of them and
// halves all divide them, and that a segment holds at least one.
Problem coarse_problem(const ChosenAlgorithm& chosen, const Call& call) {
  Problem problem = call.problem();
  const Count segment = chosen.arguments.has("segment") ? chosen.arguments["segment"] : 0;
  problem.count =
      2 * std::lcm<Count>(call.ranks, std::bit_floor(static_cast<unsigned>(call.ranks)));
  while (segment > 0 && call.bytes() / problem.count > segment) problem.count *= 2;
  problem.element_bytes =
      static_cast<int>(std::clamp<Count>(call.bytes() / problem.count, 1, 1 << 30));
  return problem;
}

// Drops the signals, which only pace a schedule, and refuses a message to oneself.
void keep_data_flow(Schedule& schedule, int rank) {
  for (Step& step : schedule.steps) {
    std::erase_if(step.operations, [](const Operation& it) { return it.count == 0; });
    if (std::ranges::any_of(step.operations, [&](const Operation& it) {
          return it.is_transfer() && it.peer == rank;
        })) {
      throw InputError("a rank sends to itself, which MSCCL's runtimes cannot");
    }
  }
}

// The longest that cuts no range. Staging starts at a multiple of 64 elements, so scratch is
// padded.
Count chunk_of(const Problem& problem, std::vector<Schedule>& schedules) {
  Count chunk = has_blocks(problem.collective) ? problem.count / problem.ranks : problem.count;
  for (const Schedule& schedule : schedules) {
    for (const Step& step : schedule.steps) {
      for (const Operation& op : step.operations) {
        for (const Count it :
             std::array<Count, 4>{op.count, op.to.offset, op.from.offset, op.right.offset})
          chunk = std::gcd(chunk, it);
      }
    }
  }
  const Count unit = std::lcm<Count>(chunk, 64);
  for (Schedule& it : schedules) it.scratch_count = (it.scratch_count + unit - 1) / unit * unit;
  return chunk;
}

std::size_t most_peers(const std::vector<Schedule>& schedules) {
  std::size_t most = 0;
  for (const Schedule& schedule : schedules) {
    std::array<std::set<int>, 2> peers;
    for (const Step& step : schedule.steps) {
      for (const Operation& op : step.operations) {
        if (op.is_transfer()) peers.at(op.is_outgoing() ? 1 : 0).insert(op.peer);
      }
    }
    most = std::max({most, peers[0].size(), peers[1].size()});
  }
  return most;
}

// Leaves out the chunks of scratch that no step uses, since the runtime allocates all.
void pack_scratch(MscclRank& rank) {
  std::map<Count, Count> places;
  const auto for_each_operand = [&](auto visit) {
    for (ThreadBlock& block : rank.blocks) {
      for (MscclStep& step : block.steps) {
        if (step.reads_source() && step.source.buffer == Buffer::scratch)
          visit(step.source, step.count);
        if (step.writes_target() && step.target.buffer == Buffer::scratch)
          visit(step.target, step.count);
      }
    }
  };
  for_each_operand([&](const Address& it, Count count) {
    for (Count i = 0; i < count; ++i) places[it.offset + i] = 0;
  });
  rank.scratch_chunks = 0;
  for (auto& [old, place] : places) place = rank.scratch_chunks++;
  for_each_operand([&](Address& it, Count /*count*/) { it.offset = places[it.offset]; });
}

void check_limits(const MscclRank& own, int rank, MscclDialect dialect) {
  const bool is_rccl = dialect == MscclDialect::rccl;
  const auto require = [&](std::size_t needed, std::size_t most, const char* what) {
    if (needed <= most) return;
    throw InputError(
        fmt::format("rank {} needs {} {}, and {}'s limit is {}; take fewer ranks, longer "
                    "segments or another algorithm",
                    rank, needed, what, is_rccl ? "RCCL" : "MSCCL", most));
  };
  require(own.blocks.size(), is_rccl ? 64 : 216, "thread blocks");
  for (const ThreadBlock& block : own.blocks)
    require(block.steps.size(), is_rccl ? 64 : 256, "steps in a thread block");
}

}  // namespace

std::string export_msccl(const ChosenAlgorithm& chosen, const Call& call,
                         const Placement& placement, MscclDialect dialect) {
  using enum Collective;
  const Collective collective = call.collective;
  const bool is_in_nccl = traits_of(collective).is_in_nccl;
  if (!is_in_nccl ||
      (dialect == MscclDialect::msccl && (collective == gather || collective == scatter))) {
    throw InputError(fmt::format("MSCCL's runtime has no {}{}", name_of(collective),
                                 is_in_nccl ? "; see --dialect rccl" : ""));
  }
  if (call.in_place && has_root(collective))
    throw InputError("a collective with a root is exported only out of place");
  const Problem problem = coarse_problem(chosen, call);
  std::vector<Schedule> schedules = proved_schedules(chosen, problem, placement);
  for (int rank = 0; rank < call.ranks; ++rank) keep_data_flow(schedules[rank], rank);
  const Count chunk = chunk_of(problem, schedules);
  const bool needs_channels = most_peers(schedules) > most_peers_on_a_channel;
  MscclProgram program{fmt::format("{}_{}", name_of(collective), chosen.algorithm.name), collective,
                       problem.count / chunk, call.in_place, std::vector<MscclRank>(call.ranks)};
  for (int rank = 0; rank < call.ranks; ++rank) {
    BlockWriter writer(program, rank, chunk, needs_channels);
    for (const Step& step : schedules[rank].steps) writer.add(step, schedules[rank]);
    // Two places where NCCL wants a result that MPI does not.
    const Range output = layout_of(problem, rank).output;
    if (collective == bcast && rank == call.root)
      writer.add_copy({Buffer::output, 0, output.count}, output);
    if (collective == reduce_scatter && call.in_place)
      writer.add_copy(output.slice(rank * output.count, output.count), output);
    pack_scratch(program.ranks[rank]);
    check_limits(program.ranks[rank], rank, dialect);
  }
  std::string text = to_xml(program, dialect);
  if (const auto flaw = import_msccl(parse_msccl(text, "the export")).program.value().flaw) {
    throw Flaw("the program would be wrong, so nothing is written: " + *flaw);
  }
  return text;
}

}  // namespace collscope::exchange
