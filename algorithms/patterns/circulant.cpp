#include <algorithm>
#include <bit>
#include <memory>

#include <collscope/patterns/circulant.hpp>

#include "remembered.hpp"

namespace collscope {
namespace {

// Take skips from the rank's number, the largest first. Its base is the position of the last one
// taken, and is the first block that it gets. The root's is the number of skips.
int base_block(const std::vector<int>& skips, int rank) {
  int base = static_cast<int>(skips.size()) - 1;
  while (rank > 0) {
    if (skips[--base] <= rank) rank -= skips[base];
  }
  return base;
}

// Which bases occur in any arc of the ring of ranks.
class BasesInArcs {
 public:
  explicit BasesInArcs(int size) : size_(size), ranks_by_base_(circulant_skips(size).size()) {
    const std::vector<int> skips = circulant_skips(size);
    for (int rank = 0; rank < size; ++rank) ranks_by_base_[base_block(skips, rank)].push_back(rank);
  }

  // A bit for each base among the `length` ranks from `first` on.
  std::uint32_t within(int first, int length) const {
    first = wrap(first, size_);
    std::uint32_t found = 0;
    for (std::size_t base = 0; base < ranks_by_base_.size(); ++base) {
      const std::vector<int>& ranks = ranks_by_base_[base];
      const auto next = std::ranges::lower_bound(ranks, first);
      if ((next == ranks.end() ? ranks.front() + size_ : *next) < first + length)
        found |= 1U << base;
    }
    return found;
  }

 private:
  int size_;
  std::vector<std::vector<int>> ranks_by_base_;
};

std::shared_ptr<const BasesInArcs> make_bases(int size) {
  return std::make_shared<const BasesInArcs>(size);
}

// The `count` blocks from `first` on, round the ring. They lie in at most two pieces.
std::vector<Message> arc_of_blocks(int peer, const Blocks& blocks, int first, int count) {
  const int before_end = std::min(count, blocks.size() - first);
  return {{peer, blocks.run(first, before_end)}, {peer, blocks.run(0, count - before_end)}};
}

}  // namespace

std::vector<int> circulant_skips(int size) {
  std::vector<int> skips{size};
  while (skips.front() > 1) skips.insert(skips.begin(), (skips.front() + 1) / 2);
  return skips;
}

// Over skip k, a rank takes the largest base that it lacks from among the ranks that lie between
// this skip and the next behind it, or else from the rank just behind those.
std::vector<int> circulant_receives(int size, int rank) {
  const std::vector<int> skips = circulant_skips(size);
  const int q = static_cast<int>(skips.size()) - 1;
  const auto bases = remembered<make_bases>(size);
  const int own = base_block(skips, rank);
  std::uint32_t taken = 1U << static_cast<unsigned>(own);
  std::vector<int> blocks;
  for (int k = 0; k < q; ++k) {
    std::uint32_t offered =
        bases->within(rank - skips[k + 1] + 1, skips[k + 1] - skips[k]) & ~taken;
    if (offered == 0) offered = bases->within(rank - skips[k + 1], 1);
    taken |= std::bit_floor(offered);
    const int base = static_cast<int>(std::bit_width(offered)) - 1;
    blocks.push_back(base == q ? own : base - q);
  }
  return blocks;
}

// Before the step over skip k, a rank holds partial sums for the skips[k + 1] blocks from its own
// on. It passes on those from skips[k] on, whose first belongs to the rank that gets them.
Range circulant_reduce_scatter(const Builder& b, const Blocks& blocks) {
  const std::vector<int> skips = circulant_skips(b.size());
  for (std::size_t k = skips.size() - 1; k-- > 0;) {
    const int count = skips[k + 1] - skips[k];
    const int to = wrap(b.rank() + skips[k], b.size());
    const int from = wrap(b.rank() - skips[k], b.size());
    exchange_and_reduce(b, arc_of_blocks(to, blocks, to, count),
                        arc_of_blocks(from, blocks, b.rank(), count));
  }
  return blocks[b.rank()];
}

// These are the rounds of the broadcast, from the last to the first.
void circulant_reduce(const Builder& b, Range work, Count segment_bytes) {
  const int size = b.size();
  if (size == 1 || work.empty()) return;
  const std::vector<int> skips = circulant_skips(size);
  const int q = static_cast<int>(skips.size()) - 1;
  const int m = static_cast<int>((work.count - 1) / b.segment_count(segment_bytes) + 1);
  const Blocks segments(work, m);
  const std::vector<int> own = circulant_receives(size, b.rank());
  std::vector<int> ahead(q);
  for (int k = 0; k < q; ++k) ahead[k] = circulant_receives(size, (b.rank() + skips[k]) % size)[k];
  // The first rounds are left out, so that the last one ends a cycle.
  const int left_out = wrap(1 - m, q);
  for (int round = left_out + m + q - 2; round >= left_out; --round) {
    const int k = round % q;
    const auto segment = [&](int in_first_cycle) {
      const int number = in_first_cycle + round - k - left_out;
      return number < 0 ? work.slice(0, 0) : segments[std::min(number, m - 1)];
    };
    const int child = (b.rank() + skips[k]) % size;
    StepBuilder step = b.step();
    if (b.rank() != 0) step.send(wrap(b.rank() - skips[k], size), segment(own[k]));
    if (child != 0) step.recv_reduce(child, segment(ahead[k]), Order::own_first);
  }
}

}  // namespace collscope
