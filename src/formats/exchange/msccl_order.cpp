#include "formats/exchange/msccl_order.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "schedule/verify/data_flow.hpp"
#include "support/text.hpp"

namespace collscope::exchange {
namespace {

void check_operands(const MscclProgram& program, const MscclNode& node) {
  const MscclStep& step = *node.step;
  const auto inside = [&](Address address, const char* verb) {
    const Range range = address.range(step.count);
    const Count chunks = program.chunks_in(range.buffer, node.rank);
    if (range.end() > chunks) {
      throw Flaw(fmt::format("{} {} {}, and that buffer has {} on this rank", node.place(), verb,
                             describe_chunks(range), support::plural(chunks, "chunk")));
    }
    return program.resolve(range, node.rank);
  };
  const Range source = step.reads_source() ? inside(step.source, "reads") : Range{};
  const Range target = step.writes_target() ? inside(step.target, "writes") : Range{};
  if (source != target && source.overlaps(target)) {
    throw Flaw(node.place() + " overwrites a part of its own operand");
  }
}

void list_nodes(const MscclProgram& program, int rank, std::vector<MscclNode>& nodes) {
  const std::vector<ThreadBlock>& blocks = program.ranks[rank].blocks;
  std::vector<int> firsts;
  const std::size_t start = nodes.size();
  for (int block = 0; block < std::ssize(blocks); ++block) {
    firsts.push_back(static_cast<int>(nodes.size()));
    for (int i = 0; i < std::ssize(blocks[block].steps); ++i) {
      nodes.push_back(
          {rank, block, i, &blocks[block].steps[i], i == 0 ? -1 : firsts.back() + i - 1});
      check_operands(program, nodes.back());
    }
  }
  for (MscclNode& node : std::span(nodes).subspan(start)) {
    const int block = node.step->awaited_block;
    const int position = node.step->awaited_step;
    if (block < 0) continue;
    const bool exists = block < std::ssize(blocks) && position < std::ssize(blocks[block].steps);
    if (!exists || !blocks[block].steps[position].is_awaited) {
      throw Flaw(fmt::format(
          "{} waits for tb {}, step {}, which {}", node.place(), block, position,
          exists ? "lacks hasdep and so never says that it is done" : "does not exist"));
    }
    node.awaited = firsts[block] + position;
  }
}

void match_messages(const MscclProgram& program, std::vector<MscclNode>& nodes) {
  // By sender, receiver and channel: the sends, and the receives.
  std::map<std::array<int, 3>, std::array<std::vector<int>, 2>> queues;
  for (int id = 0; id < std::ssize(nodes); ++id) {
    const MscclNode& node = nodes[id];
    const ThreadBlock& block = program.ranks[node.rank].blocks[node.block];
    const auto join = [&](int from, int to, std::size_t end) {
      if (from < 0 || to < 0 || from == to) throw Flaw(node.place() + " has no peer in its tb");
      std::vector<int>& ids = queues[{from, to, block.channel}].at(end);
      if (!ids.empty() && nodes[ids.back()].block != node.block) {
        throw Flaw(fmt::format("race: {} shares its peer and channel with tb {}", node.place(),
                               nodes[ids.back()].block));
      }
      ids.push_back(id);
    };
    if (node.step->sends()) join(node.rank, block.send_peer, 0);
    if (node.step->receives()) join(block.receive_peer, node.rank, 1);
  }
  for (const auto& [key, ends] : queues) {
    const auto& [sends, receives] = ends;
    for (std::size_t i = 0; i < std::max(sends.size(), receives.size()); ++i) {
      if (i >= sends.size() || i >= receives.size()) {
        const bool is_send = i < sends.size();
        throw Flaw(fmt::format("{} is unmatched on rank {}, channel {}",
                               nodes[is_send ? sends[i] : receives[i]].place(),
                               key[is_send ? 1 : 0], key[2]));
      }
      MscclNode& receiver = nodes[receives[i]];
      receiver.sender = sends[i];
      if (receiver.step->count == nodes[sends[i]].step->count) continue;
      throw Flaw(fmt::format("{} meets a message of another length from {}", receiver.place(),
                             nodes[sends[i]].place()));
    }
  }
}

// Depth first, with a stack of its own, since a program may be a chain of a million steps.
void sort_nodes(MscclOrder& order) {
  enum class Mark : std::uint8_t { fresh, open, done };
  std::vector<MscclNode>& nodes = order.nodes;
  std::vector<Mark> marks(nodes.size());
  for (int first = 0; first < std::ssize(nodes); ++first) {
    for (std::vector<int> path{first}; marks[first] != Mark::done;) {
      MscclNode& node = nodes[path.back()];
      marks[path.back()] = Mark::open;
      const std::array needs{node.previous, node.awaited, node.sender};
      const auto* missing =
          std::ranges::find_if(needs, [&](int it) { return it >= 0 && marks[it] != Mark::done; });
      if (missing != needs.end() && marks[*missing] == Mark::open) {
        throw Flaw(fmt::format("deadlock: {} waits for {}, which cannot end before it",
                               node.place(), nodes[*missing].place()));
      }
      if (missing != needs.end()) {
        path.push_back(*missing);
        continue;
      }
      for (const int need : needs) node.turn = std::max(node.turn, need < 0 ? 0 : nodes[need].turn);
      node.turn += node.turn % 2 + (node.step->receives() ? 1 : 0);
      marks[path.back()] = Mark::done;
      order.sequence.push_back(path.back());
      path.pop_back();
    }
  }
  std::ranges::stable_sort(order.sequence, {}, [&](int id) { return nodes[id].turn; });
}

}  // namespace

std::string MscclNode::place() const {
  return fmt::format("rank {}, tb {}, step {} ({})", rank, block, position,
                     msccl_step_names.at(static_cast<std::size_t>(step->type)));
}

std::string describe_chunks(const Range& range) {
  return fmt::format("{}[{}{}]", msccl_buffer_names.at(static_cast<std::size_t>(range.buffer)),
                     range.offset, range.count > 1 ? fmt::format("..{}", range.end() - 1) : "");
}

MscclOrder order_of(const MscclProgram& program) {
  MscclOrder order;
  for (int rank = 0; rank < program.size(); ++rank) list_nodes(program, rank, order.nodes);
  match_messages(program, order.nodes);
  sort_nodes(order);
  return order;
}

}  // namespace collscope::exchange
