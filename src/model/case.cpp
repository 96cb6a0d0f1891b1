#include <algorithm>

#include <collscope/case.hpp>
#include <fmt/format.h>

#include "model/axes.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {

Count Call::block_bytes() const {
  if (pattern.matrix != nullptr) {
    Count longest = 0;
    for (const std::vector<Count>& row : problem().pair_counts) {
      longest = std::max(longest, std::ranges::max(row));
    }
    return longest * size_bytes(datatype);
  }
  if (pattern.kind != CountPattern::Kind::uniform) {
    return std::ranges::max(pattern.cut(count, ranks)) * size_bytes(datatype);
  }
  return has_blocks(collective) ? (count + ranks - 1) / ranks * size_bytes(datatype) : bytes();
}

Problem Call::problem() const {
  using enum CountPattern::Kind;
  Problem problem{.collective = collective,
                  .ranks = ranks,
                  .count = count,
                  .element_bytes = size_bytes(datatype),
                  .root = root,
                  .in_place = in_place,
                  .rotates_blocks = pattern.kind != skewed && pattern.kind != matrix};
  if (pattern.kind == matrix) {
    for (int sender = 0; sender < ranks; ++sender) {
      const std::vector<Count>& row = pattern.matrix->bytes.at(sender);
      for (Count& it : problem.pair_counts.emplace_back(row.begin(), row.begin() + ranks)) {
        it /= problem.element_bytes;
      }
    }
  } else if (pattern.kind != uniform) {
    problem.block_counts = pattern.cut(count, ranks);
  }
  return problem;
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
      call.collective == Collective::barrier ? "" : ", " + support::format_size(call.bytes());
  return fmt::format("{}, {}{}{}", name_of(call.collective), support::plural(call.ranks, "rank"),
                     size, describe_data(call));
}

std::string describe_data(const Call& call) {
  static const std::vector<const Axis*> axes = axes_starting_with(
      {"groups", "datatype", "op", "root", "pattern", "stride", "memory", "in_place"});
  std::string text;
  for (const Axis* axis : axes) {
    if (call.collective == Collective::barrier && !axis->applies(call)) continue;
    const AxisValue held = axis->shown(call);
    const bool says_default =
        axis->spelt == Axis::Spelt::everywhere && !std::holds_alternative<bool>(held);
    if (says_default ? !axis->applies(call) : axis->is_default(call)) continue;
    const std::string value = to_string(held);
    text += fmt::format(fmt::runtime(axis->phrase), value, value == "1" ? "" : "s");
  }
  return text;
}

}  // namespace collscope
