#include "schedule/verify/symbolic_memory.hpp"

#include <algorithm>
#include <array>

namespace collscope {

std::size_t SymbolicMemory::run_at(Count offset) const {
  return std::ranges::upper_bound(runs_, offset, {}, &Run::start) - runs_.begin() - 1;
}

void SymbolicMemory::read(Count offset, Count count, std::vector<Content>& into) const {
  const Count end = offset + count;
  for (std::size_t i = run_at(offset); offset < end; ++i) {
    const Count stop = i + 1 < runs_.size() ? std::min(end, runs_[i + 1].start) : end;
    into.push_back({stop - offset, offset + runs_[i].item_minus_offset, runs_[i].expression});
    offset = stop;
  }
}

void SymbolicMemory::write(Count offset, const std::vector<Content>& contents) {
  for (const Content& content : contents) {
    write(offset, content);
    offset += content.count;
  }
}

void SymbolicMemory::write(Count offset, const Content& content) {
  if (content.count == 0) return;
  const Count end = offset + content.count;
  const Run written{offset, content.item - offset, content.expression};
  std::size_t first = run_at(offset);
  const std::size_t last = run_at(end);
  const Run rest{end, runs_[last].item_minus_offset, runs_[last].expression};
  if (runs_[first].start < offset) ++first;

  // The runs first ... last are replaced by at most two.
  std::array<Run, 2> fresh{};
  std::size_t added = 0;
  if (first == 0 || !written.continues(runs_[first - 1])) fresh[added++] = written;
  if (!rest.continues(written)) fresh[added++] = rest;
  const std::size_t removed = last + 1 - first;
  const auto at = runs_.begin() + static_cast<std::ptrdiff_t>(first);
  const std::size_t reused = std::min(added, removed);
  const auto after = std::copy_n(fresh.begin(), reused, at);
  if (added > removed) {
    runs_.insert(after, fresh.begin() + reused, fresh.begin() + added);
  } else {
    runs_.erase(after, at + static_cast<std::ptrdiff_t>(removed));
  }
}

}  // namespace collscope
