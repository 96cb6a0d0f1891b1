#include "formats/traces/mirror.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "formats/traces/traced_rank.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::traces {
namespace {

using workload::RankGroup;

// Megatron's order where the names are its own: tensor, then data with experts inside, then
// pipeline.
int usual_stride(const std::vector<RankGroup>& groups, const std::string& name) {
  const auto size_of = [&](const char* it) {
    const auto found = std::ranges::find(groups, it, &RankGroup::name);
    return found == groups.end() ? 1 : found->size();
  };
  const Count stride = name == "dp" || name == "ep" ? size_of("tp")
                       : name == "pp"               ? Count{size_of("tp")} * size_of("dp")
                                                    : 1;
  return static_cast<int>(std::min(stride, support::max_ranks));
}

GroupShape shape_of(const RankGroup& group, const std::vector<RankGroup>& all,
                    const WorkloadOptions& options) {
  if (group.size() == 0) ask_for_group_size(group.name);
  const GroupShape given = options.shape_of(group.name);
  if (group.members.size() < 2)
    return {group.size(), given.stride > 0 ? given.stride : usual_stride(all, group.name)};
  const std::vector<int>& members = group.members;
  const Count stride = Count{members[1]} - members[0];
  const auto breaks_step = [&](int a, int b) { return Count{b} - a != stride; };
  if (stride <= 0 || stride > support::max_ranks ||
      std::ranges::adjacent_find(members, breaks_step) != members.end()) {
    throw InputError(
        fmt::format("the ranks of group {} are not evenly spaced, so the others' groups are "
                    "unknown; give every rank's trace",
                    group.name));
  }
  return {group.size(), static_cast<int>(stride)};
}

std::vector<int> members_around(int rank, GroupShape shape) {
  std::vector<int> members(shape.size);
  for (int i = 0; i < shape.size; ++i)
    members[i] = rank + (i - rank / shape.stride % shape.size) * shape.stride;
  return members;
}

}  // namespace

void mirror_first_rank(workload::Workload& workload, const WorkloadOptions& options) {
  const workload::RankProgram model = workload.ranks.front();
  const std::vector<RankGroup>& groups = model.section.groups;
  std::vector<GroupShape> shapes;
  Count least = 1;
  Count members = 0;
  for (const RankGroup& group : groups) {
    shapes.push_back(shape_of(group, groups, options));
    members += shapes.back().size;
    least = std::max(least, Count{shapes.back().size} * shapes.back().stride);
  }
  const Count ranks = workload.header.ranks > 0 ? workload.header.ranks
                      : options.ranks > 0       ? options.ranks
                                                : least;
  workload::require_group_limit(ranks, std::max(least, members / 2));
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const auto [size, stride] = shapes[i];
    if (ranks % (Count{size} * stride) != 0) {
      throw InputError(
          fmt::format("{} do not divide into groups like {}, of {} that lie {} apart; see --ranks "
                      "and --group-size",
                      support::plural(ranks, "rank"), groups[i].name, size, stride));
    }
    if (groups[i].members.empty() && size != ranks && size != 1 &&
        options.shape_of(groups[i].name).stride == 0) {
      workload.header.notes.push_back(fmt::format(
          "The {1} ranks of group {0} are taken to lie {2} apart; --group-size {0}={1}:STRIDE says "
          "otherwise",
          groups[i].name, size, stride));
    }
  }
  workload.header.notes.push_back(
      fmt::format("All {} ranks make the calls of the one that was read", ranks));
  workload.header.ranks = static_cast<int>(ranks);
  workload.ranks.assign(ranks, model);
  for (int rank = 0; rank < ranks; ++rank) {
    workload::RankSection& section = workload.ranks[rank].section;
    section.rank = rank;
    for (std::size_t i = 0; i < groups.size(); ++i)
      section.groups[i].members = members_around(rank, shapes[i]);
  }
}

}  // namespace collscope::traces
