#include <algorithm>

#include <collscope/case.hpp>
#include <fmt/format.h>

#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {

namespace {

std::string describe_circumstances(const Call& call) {
  std::string text = call.mode != Mode::blocking ? fmt::format(", {}", name_of(call.mode)) : "";
  if (call.progress_calls > 0) text += " with " + plural(call.progress_calls, "progress call");
  return call.background == Background{} ? text
                                         : text + ", background " + to_string(call.background);
}

}  // namespace

Count Call::block_bytes() const {
  if (pattern.kind != CountPattern::Kind::uniform) {
    return std::ranges::max(pattern.cut(count, ranks)) * size_bytes(datatype);
  }
  return has_blocks(collective) ? (count + ranks - 1) / ranks * size_bytes(datatype) : bytes();
}

Problem Call::problem() const {
  return {.collective = collective,
          .ranks = ranks,
          .count = count,
          .element_bytes = size_bytes(datatype),
          .root = root,
          .in_place = in_place,
          .block_counts = pattern.kind == CountPattern::Kind::uniform ? std::vector<Count>{}
                                                                      : pattern.cut(count, ranks),
          .rotates_blocks = pattern.kind != CountPattern::Kind::skewed};
}

Count Call::buffer_bytes(int rank) const {
  const Layout layout = layout_of(problem(), rank);
  return (layout.input_extent + layout.output_extent) * size_bytes(datatype) * stride;
}

Placement placement_of_group(const Placement& world, const Call& call, int world_rank) {
  const int group = call.split.seat_of(world_rank, call.ranks).group;
  std::vector<int> nodes(call.ranks);
  for (int member = 0; member < call.ranks; ++member) {
    nodes[member] = world.node_of(call.split.world_rank(group, member, call.ranks));
  }
  return Placement(nodes);
}

std::string to_string(const Settings& settings) {
  std::string text;
  for (const auto& [name, value] : settings) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ";", name, value);
  }
  return text;
}

std::string describe(const Call& call) {
  const std::string size =
      call.collective == Collective::barrier ? "" : ", " + format_size(call.bytes());
  return fmt::format("{}, {}{}{}", name_of(call.collective), plural(call.ranks, "rank"), size,
                     describe_data(call));
}

std::string describe_data(const Call& call) {
  std::string text = call.split.groups > 1 ? ", groups " + to_string(call.split) : "";
  if (call.collective == Collective::barrier) return text + describe_circumstances(call);
  text += fmt::format(", {}", name_of(call.datatype));
  if (reduces(call.collective)) text += fmt::format(" {}", name_of(call.op));
  if (has_root(call.collective)) text += fmt::format(", root {}", call.root);
  if (call.pattern != CountPattern{}) text += fmt::format(", {} counts", to_string(call.pattern));
  if (call.stride > 1) text += fmt::format(", stride {}", call.stride);
  if (call.memory == Memory::device) text += ", device memory";
  return (call.in_place ? text + ", in place" : text) + describe_circumstances(call);
}

}  // namespace collscope
