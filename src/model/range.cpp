#include <algorithm>
#include <numeric>
#include <stdexcept>

#include <collscope/range.hpp>

namespace collscope {

Blocks::Blocks(Range whole, int blocks) : whole_(whole), size_(blocks) {
  if (blocks < 1) throw std::logic_error("a range is cut into no blocks");
}

Blocks::Blocks(Range whole, const std::vector<Count>& lengths)
    : whole_(whole), size_(static_cast<int>(lengths.size())) {
  std::vector<Count> starts(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  if (starts.back() != whole.count) {
    throw std::logic_error("the block lengths do not add up to the range");
  }
  starts_ = std::make_shared<const std::vector<Count>>(std::move(starts));
}

Range Blocks::run(int first, int blocks) const {
  if (first < 0 || blocks < 0 || first + blocks > size_) {
    throw std::logic_error("a block number is out of range");
  }
  const Count from = start(first);
  return whole_.slice(from, start(first + blocks) - from);
}

Count Blocks::start(int block) const {
  if (starts_) return (*starts_)[block];
  return block * (whole_.count / size_) + std::min<Count>(block, whole_.count % size_);
}

std::vector<Range> coalesce(const std::vector<Range>& ranges) {
  std::vector<Range> runs;
  for (const Range& range : ranges) {
    if (range.empty()) continue;
    if (!runs.empty() && runs.back().buffer == range.buffer && runs.back().end() == range.offset) {
      runs.back().count += range.count;
    } else {
      runs.push_back(range);
    }
  }
  return runs;
}

}  // namespace collscope
