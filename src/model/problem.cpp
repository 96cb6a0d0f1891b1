#include <algorithm>
#include <map>
#include <numeric>
#include <stdexcept>

#include <collscope/problem.hpp>

namespace collscope {
namespace {

Layout apart(Count input_count, Count output_count) {
  return {{Buffer::input, 0, input_count},
          {Buffer::output, 0, output_count},
          input_count,
          output_count};
}

Count total_of(const std::vector<Count>& counts) {
  return std::reduce(counts.begin(), counts.end());
}

Layout layout_of_pairs(const std::vector<std::vector<Count>>& counts, int rank) {
  Count received = 0;
  for (const std::vector<Count>& row : counts) received += row[rank];
  return apart(total_of(counts[rank]), received);
}

std::vector<Count> counts_of(const Problem& problem, int rank, bool are_sent) {
  if (!problem.sent_counts.empty()) return are_sent ? problem.sent_counts : problem.received_counts;
  const Blocks blocks = problem.blocks({Buffer::input, 0, problem.count});
  std::vector<Count> counts(problem.ranks);
  for (int peer = 0; peer < problem.ranks; ++peer)
    counts[peer] = pair_count(problem, blocks, are_sent ? rank : peer, are_sent ? peer : rank);
  return counts;
}

}  // namespace

Blocks Problem::blocks(Range whole) const {
  return block_counts.empty() ? Blocks(whole, ranks) : Blocks(whole, block_counts);
}

Layout layout_of(const Problem& problem, int rank) {
  const Count n = problem.count;
  const Range in{Buffer::input, 0, n};
  const Range out{Buffer::output, 0, n};
  const Range own = problem.blocks(out)[rank];
  const bool idle_end = has_root(problem.collective) && rank != problem.root;
  const bool in_place = problem.in_place && !idle_end;
  const bool is_target = rank == problem.ranks - 1;
  switch (problem.collective) {
    case Collective::allreduce:
    case Collective::alltoall:
    case Collective::reduce:
    case Collective::scan:
    case Collective::exscan:
      return in_place ? Layout{out, out, 0, n} : apart(n, idle_end ? 0 : n);
    case Collective::alltoallv:
      if (!problem.pair_counts.empty()) return layout_of_pairs(problem.pair_counts, rank);
      if (in_place) return {out, out, 0, n};
      if (!problem.sent_counts.empty())
        return apart(total_of(problem.sent_counts), total_of(problem.received_counts));
      return apart(n, problem.rotates_blocks ? n : own.count * problem.ranks);
    case Collective::allgatherv:
    case Collective::gatherv:
    case Collective::allgather:
    case Collective::gather:
      return in_place ? Layout{own, out, 0, n} : apart(own.count, idle_end ? 0 : n);
    case Collective::reduce_scatter:
    case Collective::reduce_scatter_block:
      return in_place ? Layout{out, out.slice(0, own.count), 0, n} : apart(n, own.count);
    case Collective::scatter:
    case Collective::scatterv:
      return in_place ? Layout{in, in.slice(own.offset, own.count), n, 0}
                      : apart(idle_end ? 0 : n, own.count);
    case Collective::bcast:
      return idle_end ? apart(0, n) : Layout{in, in, n, 0};
    case Collective::pingpong:
      return rank == 0 || is_target ? apart(n, n) : apart(0, 0);
    case Collective::stream:
    case Collective::put:
      return apart(rank == 0 ? n : 0, is_target ? n : 0);
    case Collective::get:
      return apart(is_target ? n : 0, rank == 0 ? n : 0);
    case Collective::accumulate:
      return is_target ? Layout{out, out, 0, n} : apart(rank == 0 ? n : 0, 0);
    case Collective::sendrecv:
    case Collective::spmm:
      return apart(n, n);
    case Collective::barrier:
      break;
  }
  return apart(0, 0);
}

Range block_sent(const Problem& problem, const Blocks& blocks, int sender, int receiver) {
  if (!problem.pair_counts.empty()) {
    const std::vector<Count>& row = problem.pair_counts[sender];
    return {Buffer::input, std::reduce(row.begin(), row.begin() + receiver), row[receiver]};
  }
  if (!problem.rotates_blocks) return blocks[receiver];
  const int block = (sender + receiver) % problem.ranks;
  Range sent = blocks[block];
  sent.offset += (block < sender ? problem.count : 0) - blocks[sender].offset;
  return sent;
}

Count pair_count(const Problem& problem, const Blocks& blocks, int sender, int receiver) {
  if (!problem.pair_counts.empty()) return problem.pair_counts[sender][receiver];
  if (!problem.sent_counts.empty()) throw std::logic_error("other ranks' counts are not known");
  return blocks[problem.rotates_blocks ? (sender + receiver) % problem.ranks : receiver].count;
}

Blocks sent_blocks(const Problem& problem, int rank, Range whole) {
  if (has_equal_blocks(problem.collective)) return problem.blocks(whole);
  return {whole, counts_of(problem, rank, true)};
}

Blocks received_blocks(const Problem& problem, int rank, Range whole) {
  if (has_equal_blocks(problem.collective)) return problem.blocks(whole);
  return {whole, counts_of(problem, rank, false)};
}

Problem as_known_to(const Problem& problem, int rank) {
  const bool is_root = has_root(problem.collective) && rank == problem.root;
  if (!has_private_counts(problem.collective) || is_root) return problem;
  Problem known{.collective = problem.collective,
                .ranks = problem.ranks,
                .element_bytes = problem.element_bytes,
                .root = problem.root,
                .in_place = problem.in_place};
  if (has_root(problem.collective)) {
    known.block_counts.resize(problem.ranks);
    known.count = known.block_counts[rank] =
        problem.blocks({Buffer::input, 0, problem.count})[rank].count;
  } else {
    known.sent_counts = counts_of(problem, rank, true);
    known.received_counts = counts_of(problem, rank, false);
    known.count = total_of(known.sent_counts);
  }
  return known;
}

Placement::Placement(const std::vector<int>& label_of_rank) {
  std::map<int, int> node_of_label;
  for (const int label : label_of_rank) {
    const auto [entry, is_new] = node_of_label.try_emplace(label, nodes());
    if (is_new) members_.emplace_back();
    std::vector<int>& members = members_[entry->second];
    local_rank_.push_back(static_cast<int>(members.size()));
    members.push_back(static_cast<int>(node_of_.size()));
    node_of_.push_back(entry->second);
  }
}

Placement Placement::blocked(int ranks, int ranks_per_node) {
  std::vector<int> labels(ranks);
  for (int rank = 0; rank < ranks; ++rank) labels[rank] = rank / ranks_per_node;
  return Placement(labels);
}

Placement Placement::among(const std::vector<int>& ranks) const {
  std::vector<int> nodes(ranks.size());
  std::ranges::transform(ranks, nodes.begin(), [&](int rank) { return node_of(rank); });
  return Placement(nodes);
}

int Placement::fewest_members() const {
  return static_cast<int>(std::ranges::min_element(members_, {}, &std::vector<int>::size)->size());
}

}  // namespace collscope
