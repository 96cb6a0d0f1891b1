#include "traces/readers.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "core/text.hpp"
#include "core/units.hpp"

namespace collscope {

int TracedRank::group(const std::string& name, int size) {
  const auto [entry, is_new] = positions_.try_emplace(name, section.groups.size());
  RankGroup& known =
      is_new ? section.groups.emplace_back(RankGroup{.name = name}) : section.groups[entry->second];
  if (size > 0 && known.stated_size > 0 && size != known.stated_size) {
    throw InputError(fmt::format("group {} has {} here, and {} before", name, plural(size, "rank"),
                                 known.stated_size));
  }
  if (size > 0) known.stated_size = size;
  return entry->second;
}

int TracedRank::size_of(int group) const {
  const RankGroup& known = section.groups[group];
  return known.stated_size > 0 ? known.stated_size : options_.shape_of(known.name).size;
}

Count TracedRank::whole_bytes(Collective collective, int group, Count input_bytes) const {
  if (collective != Collective::allgather && collective != Collective::gather) return input_bytes;
  if (size_of(group) == 0) ask_for_group_size(section.groups[group].name);
  return bounded_product(input_bytes, size_of(group));
}

Workload TracedRank::finish(WorkloadHeader header) {
  if (events.empty())
    throw InputError("it holds no collective; see docs/workloads.md for how to trace them");
  for (RankGroup& group : section.groups) {
    if (group.stated_size == 0) group.stated_size = options_.shape_of(group.name).size;
  }
  Workload workload{std::move(header),
                    {{std::move(section), std::make_shared<const Events>(std::move(events))}}};
  for (const auto& [name, calls] : left_out_) {
    workload.header.notes.push_back(
        fmt::format("Left out, as no collective: {} of {}", plural(calls, "call"), name));
  }
  return workload;
}

std::optional<Collective> traced_collective(std::string_view name) {
  using enum Collective;
  std::string letters = to_lower(name);
  std::erase(letters, '_');
  // Each before the names that it contains.
  constexpr std::array<std::pair<std::string_view, Collective>, 10> known{
      {{"reducescatter", reduce_scatter},
       {"allgather", allgather},
       {"allreduce", allreduce},
       {"alltoall", alltoall},
       {"broadcast", bcast},
       {"bcast", bcast},
       {"barrier", barrier},
       {"gather", gather},
       {"scatter", scatter},
       {"reduce", reduce}}};
  for (const auto& [part, collective] : known) {
    if (letters.find(part) != std::string::npos) return collective;
  }
  return std::nullopt;
}

Datatype traced_datatype(std::string_view name) {
  std::string bare = to_lower(name.substr(name.find_last_of(":.") + 1));
  if (bare.starts_with("long")) return Datatype::int64;
  if (bare.starts_with("short")) return Datatype::int16;
  if (bare == "bool" || bare.ends_with(" char") || bare.starts_with("float8"))
    return Datatype::uint8;
  return bare.starts_with("complexfloat") ? Datatype::float64 : parse_fixed_width(bare);
}

std::vector<int> traced_members(std::string_view text) {
  text = trim(text);
  if (text.size() < 3 || text.find("...") != std::string::npos) return {};
  std::vector<int> members;
  for (const std::string& word : split(text.substr(1, text.size() - 2), ',')) {
    const Count rank = parse_integer(word);
    require_within(rank, 0, max_ranks - 1);
    members.push_back(static_cast<int>(rank));
  }
  return members;
}

Count bounded_product(Count a, Count b) {
  constexpr Count most = Count{1} << 44U;
  if (a < 0 || b < 0 || (b > 0 && a > most / b))
    throw InputError("a call's size is negative, or beyond any machine's memory");
  return a * b;
}

void ask_for_group_size(const std::string& group) {
  throw InputError(
      fmt::format("the trace does not say how many ranks group {0} has; add --group-size {1}",
                  group, shell_quote(group + "=N")));
}

}  // namespace collscope
