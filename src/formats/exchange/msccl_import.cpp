// A program without races gives one result in any order, so its blocks can be merged: each turn's
// receives become one step, and a send is made in the step of its receive. Where a rank overwrites
// what it has yet to send, a copy stands in for the runtime's buffer.
#include "formats/exchange/msccl_import.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "formats/exchange/msccl_order.hpp"
#include "schedule/verify/data_flow.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::exchange {
namespace {

using Kind = Operation::Kind;

// One rank's steps, in chunks and in the program's own buffers.
class BlockMerger {
 public:
  explicit BlockMerger(Schedule& schedule)
      : schedule_(schedule), first_spare_(schedule.scratch_count) {}

  void hold(int id, Range from) { unsent_[id] = from; }

  void send(int id, int peer, int turn) {
    const Range from = unsent_.extract(id).mapped();
    transfer({.kind = Kind::send, .peer = peer, .count = from.count, .from = Address::of(from)},
             turn);
    sent_.push_back(from);
  }
  void receive(Range to, int peer, int turn) {
    transfer({.kind = Kind::recv, .peer = peer, .count = to.count, .to = Address::of(to)}, turn);
  }
  void copy(Range to, Range from) {
    protect(to);
    add_copy(to, from);
  }
  void reduce(Range to, Range left, Range right) {
    protect(to);
    add({Kind::reduce, {}, -1, to.count, Address::of(to), Address::of(left), Address::of(right)});
  }

  // Before `target` is written.
  void protect(Range target) {
    if ((comparisons_ += std::ssize(unsent_)) > Count{1} << 28U) {
      throw InputError(
          "too many messages are under way at once, beyond the limit; use fewer chunks");
    }
    for (auto& [id, from] : unsent_) {
      if (!from.overlaps(target)) continue;
      const Range saved = spare(from.count);
      add_copy(saved, from);
      from = saved;
    }
  }

  Range spare(Count count) {
    if (auto known = spares_.extract(count)) return {Buffer::scratch, known.mapped(), count};
    return {Buffer::scratch,
            std::exchange(schedule_.scratch_count, schedule_.scratch_count + count), count};
  }
  void release(Range range) {
    if (range.buffer == Buffer::scratch && range.offset >= first_spare_)
      spares_.emplace(range.count, range.offset);
  }
  void end_transfers() {
    for (const Range& range : std::exchange(sent_, {})) release(range);
  }

 private:
  void add(const Operation& op) { schedule_.steps.back().operations.push_back(op); }
  void add_copy(Range to, Range from) {
    add({.kind = Kind::copy, .count = to.count, .to = Address::of(to), .from = Address::of(from)});
  }
  void transfer(const Operation& op, int turn) {
    if (std::exchange(turn_, turn) != turn) schedule_.steps.emplace_back();
    add(op);
  }

  Schedule& schedule_;
  Count first_spare_;
  int turn_ = -1;
  std::map<int, Range> unsent_;
  Count comparisons_ = 0;
  std::vector<Range> sent_;
  std::multimap<Count, Count> spares_;
};

class ProgramMerger {
 public:
  ProgramMerger(const MscclProgram& program, const MscclOrder& order)
      : program_(program), nodes_(order.nodes) {
    for (const MscclRank& rank : program.ranks)
      schedules.push_back({{Step{}}, rank.scratch_chunks});
    for (Schedule& schedule : schedules) ranks_.emplace_back(schedule);
    for (auto next = order.sequence.begin(); next != order.sequence.end();) {
      const int turn = nodes_[*next].turn;
      const auto end =
          std::find_if(next, order.sequence.end(), [&](int id) { return nodes_[id].turn != turn; });
      if (turn % 2 == 0) std::for_each(next, end, [&](int id) { add_local(id); });
      if (turn % 2 == 1) add_receives({next, end});
      next = end;
    }
  }

  std::vector<Schedule> schedules;

 private:
  Range source_of(const MscclNode& it) const {
    return program_.resolve(it.step->source.range(it.step->count), it.rank);
  }
  Range target_of(const MscclNode& it) const {
    return program_.resolve(it.step->target.range(it.step->count), it.rank);
  }

  void add_local(int id) {
    const MscclNode& node = nodes_[id];
    BlockMerger& own = ranks_[node.rank];
    if (node.step->type == MscclStep::Type::s) own.hold(id, source_of(node));
    if (node.step->type == MscclStep::Type::cpy) own.copy(target_of(node), source_of(node));
    if (node.step->type == MscclStep::Type::re)
      own.reduce(target_of(node), target_of(node), source_of(node));
  }

  void add_receives(const std::vector<int>& ids) {
    std::vector<Range> landings;
    for (const int id : ids) {
      const MscclNode& node = nodes_[id];
      BlockMerger& own = ranks_[node.rank];
      landings.push_back(node.step->reads_source() ? own.spare(node.step->count) : target_of(node));
      own.protect(landings.back());
    }
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const MscclNode& node = nodes_[ids[i]];
      const int sender = nodes_[node.sender].rank;
      ranks_[sender].send(node.sender, node.rank, node.turn);
      ranks_[node.rank].receive(landings[i], sender, node.turn);
    }
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const MscclNode& node = nodes_[ids[i]];
      BlockMerger& own = ranks_[node.rank];
      ranks_[nodes_[node.sender].rank].end_transfers();
      const Range result = node.step->writes_target() ? target_of(node) : landings[i];
      // With the lower rank's operand first, two ranks that swap get the same bits.
      const auto [left, right] = nodes_[node.sender].rank < node.rank
                                     ? std::pair(landings[i], source_of(node))
                                     : std::pair(source_of(node), landings[i]);
      if (node.step->reads_source()) own.reduce(result, left, right);
      if (result != landings[i]) own.release(landings[i]);
      if (node.step->sends()) own.hold(ids[i], result);
    }
  }

  const MscclProgram& program_;
  const std::vector<MscclNode>& nodes_;
  std::vector<BlockMerger> ranks_;
};

bool writes_input(const Step& step) {
  return std::ranges::any_of(step.operations, [](const Operation& it) {
    return it.writes() && it.to.buffer == Buffer::input;
  });
}

// A program made for the other buffer mode, or one that overwrites its input, works on a copy.
void write_merged(const Builder& b, const MscclProgram& shape, const Schedule& merged) {
  const Count chunk = b.problem().count / shape.chunks;
  const auto whole = [&](Buffer it) {
    return shape.resolve({it, 0, shape.chunks_in(it, b.rank())}, b.rank());
  };
  const auto home = [&](Range own, bool may_use, Count chunks) {
    return may_use && own.count == chunks * chunk ? own : b.scratch(chunks * chunk);
  };
  std::array<Range, 3> homes{Range{}, Range{}, b.scratch(merged.scratch_count * chunk)};
  const bool has_output = b.output().buffer == Buffer::output;
  if (shape.is_in_place) {
    const bool input_is_whole =
        b.input().buffer == Buffer::output && b.input().count > b.output().count;
    homes[1] = home(input_is_whole ? b.input() : b.output(), has_output, shape.chunks);
  } else {
    const bool keeps_input = std::ranges::none_of(merged.steps, writes_input);
    homes[0] = home(b.input(), keeps_input && b.input().buffer == Buffer::input,
                    whole(Buffer::input).count);
    homes[1] = home(b.output(), has_output, whole(Buffer::output).count);
  }
  const auto at = [&](Range it) {
    return homes.at(static_cast<std::size_t>(it.buffer)).slice(it.offset * chunk, it.count * chunk);
  };

  if (!b.input().empty()) b.copy(at(whole(Buffer::input)), b.input());
  for (const Step& step : merged.steps) {
    StepBuilder next = b.step();
    for (const Operation& op : step.operations) {
      if (op.kind == Kind::send) next.send(op.peer, at(op.source()));
      if (op.kind == Kind::recv) next.recv(op.peer, at(op.target()));
      if (op.kind == Kind::copy) next.copy(at(op.target()), at(op.source()));
      if (op.kind == Kind::reduce)
        next.reduce(at(op.target()), at(op.source()), at(op.right.range(op.count)));
    }
  }
  if (has_output && !b.output().empty()) b.copy(b.output(), at(whole(Buffer::output)));
}

std::optional<std::string> refuse_problem(const ProgramFacts& facts, const Problem& problem) {
  if (problem.ranks != facts.ranks)
    return fmt::format("the program is for {}", support::plural(facts.ranks, "rank"));
  if (problem.root != facts.root) return fmt::format("the program's root is {}", facts.root);
  if (!problem.block_counts.empty()) return "the program takes equal blocks";
  if (problem.count % facts.chunks == 0) return std::nullopt;
  return fmt::format("the program has {} chunks, so the size must be a multiple of {}",
                     facts.chunks, support::format_size(facts.chunks * problem.element_bytes));
}

// In both buffer modes. The bits are claimed to be the same only if that can be proved.
void prove_merged(Algorithm& algorithm, const ProgramFacts& facts) {
  const Placement placement = Placement::blocked(facts.ranks, 1);
  const Arguments none({}, {});
  algorithm.same_bits = algorithm.collective == Collective::allreduce;
  for (const bool in_place : {false, true}) {
    if (in_place && !has_in_place_form(algorithm.collective)) continue;
    const Problem problem{algorithm.collective, facts.ranks, facts.chunks, 1, facts.root, in_place};
    std::vector<Schedule> schedules;
    schedules.reserve(facts.ranks);
    for (int rank = 0; rank < facts.ranks; ++rank)
      schedules.push_back(build_schedule(algorithm, none, problem, placement, rank));
    const Proof proof = prove(problem, schedules, {});
    if (proof.flaw) throw Flaw("with its thread blocks merged, " + *proof.flaw);
    algorithm.same_bits =
        algorithm.same_bits && !prove(problem, schedules, {.same_bits = true}).flaw;
    algorithm.rounds = static_cast<int>(proof.rounds);
    algorithm.bytes = cost::Formula(static_cast<int>(proof.busiest_count)) * cost::n /
                      static_cast<int>(facts.chunks);
  }
}

}  // namespace

RegisteredAlgorithm import_msccl(const MscclProgram& program) {
  ProgramFacts facts{program.size(), program.chunks};
  Algorithm algorithm{
      .collective = program.collective,
      .name = program.name,
      .summary = fmt::format("An MSCCL program for {}, {}", support::plural(facts.ranks, "rank"),
                             program.is_in_place ? "in place" : "out of place"),
      .rounds = 0,
      .bytes = 0,
      .build = {}};
  try {
    const MscclOrder order = order_of(program);
    check_races(program, order);
    facts.root = check_results(program, order);
    MscclProgram shape{"", program.collective, program.chunks, program.is_in_place,
                       std::vector<MscclRank>(facts.ranks)};
    algorithm.build = [shape, merged = ProgramMerger(program, order).schedules](
                          const Builder& b, const Arguments& /*none*/) {
      write_merged(b, shape, merged[b.rank()]);
    };
    prove_merged(algorithm, facts);
  } catch (const Flaw& flaw) {
    facts.flaw = flaw.what();
  }
  algorithm.restriction = [facts](const Problem& problem, const Arguments& /*none*/) {
    return facts.flaw ? facts.flaw : refuse_problem(facts, problem);
  };
  return {std::move(algorithm), "", std::move(facts)};
}

}  // namespace collscope::exchange
