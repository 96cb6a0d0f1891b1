#include "traces/load.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "core/units.hpp"
#include "host/process.hpp"
#include "traces/readers.hpp"
#include "traces/transformer.hpp"

namespace collscope {
namespace {

std::vector<fs::path> files_of(const std::string& source) {
  const fs::path shipped = shared_path("configs/workloads");
  if (fs::exists(source) && !fs::is_directory(source)) return {source};
  if (fs::exists(fs::path(source) / "manifest.json")) {
    throw InputError(source + " is a run directory, and no workload; --from and --tuning take one");
  }
  if (!fs::exists(source) && fs::exists(shipped / (source + ".json")))
    return {shipped / (source + ".json")};
  std::vector<fs::path> files;
  std::error_code absent;
  for (const fs::path& file :
       fs::directory_iterator(fs::exists(source) ? fs::path(source) : shipped, absent)) {
    if (fs::is_regular_file(file) && !file.filename().string().starts_with('.'))
      files.push_back(file);
  }
  std::ranges::sort(files);
  if (fs::exists(source) && !files.empty()) return files;
  std::vector<std::string> names(files.size());
  std::ranges::transform(files, names.begin(),
                         [](const fs::path& it) { return it.stem().string(); });
  throw InputError(fmt::format(
      "there is no file {}; check its path{}", fs::exists(source) ? "in " + source : source,
      names.empty() ? "" : fmt::format(", or name a shipped model: {}", fmt::join(names, ", "))));
}

Workload read_recording(TraceFile& file, const TakeEvent& take) {
  Workload workload;
  std::shared_ptr<Events> events;
  workload.header = read_workload(
      file.stream(),
      take ? take : [&](const RankSection& /*rank*/, const Event& it) { events->push_back(it); },
      [&](const RankSection& section, bool is_complete) {
        if (is_complete) workload.ranks.push_back({section, events});
        events = std::make_shared<Events>();
      });
  return workload;
}

void require_no_changes(const WorkloadOptions& options) {
  if (options.changes.empty()) return;
  throw InputError("--set is for the description of a model, and this is none");
}

Workload read_other(TraceFile& file, const WorkloadOptions& options) {
  const std::string head = to_lower(file.head());
  const bool is_json = trim(head).starts_with('{') || trim(head).starts_with('/');
  if (is_json && head.find("\"traceevents\"") == std::string::npos &&
      head.find("\"layers\"") != std::string::npos) {
    return generate_training(
        read_model(std::string(file.head()), file.path(), options.changes, options.ranks));
  }
  require_no_changes(options);
  if (trim(head).starts_with('{')) return read_kineto(file, options);
  if (std::optional<Workload> table = read_call_table(file, options)) return std::move(*table);
  if (head.find('\0') == std::string::npos &&
      (head.size() > 500'000 || head.find("nccl info") != std::string::npos)) {
    return read_nccl_log(file, options);
  }
  throw InputError(
      "this is no recording, PyTorch trace, NCCL log, AICB or TraceLens table, or model; "
      "if it was cut short, make it again");
}

Workload read_source(const fs::path& path, const WorkloadOptions& options, const TakeEvent& take) {
  TraceFile file(path);
  try {
    if (file.head().substr(0, 4096).find("\"workload_format\"") != std::string::npos) {
      require_no_changes(options);
      return read_recording(file, take);
    }
    Workload workload = read_other(file, options);
    if (workload.header.name.empty()) workload.header.name = path.filename();
    for (const RankProgram& rank : workload.ranks) {
      for (std::size_t i = 0; take && i < rank.events->size(); ++i)
        take(rank.section, (*rank.events)[i]);
    }
    return workload;
  } catch (const InputError& error) {
    const std::string what = error.what();
    const char* separator = what.starts_with("line ") ? ", " : ": ";
    throw InputError(what.starts_with(path.string()) ? what : path.string() + separator + what);
  }
}

void check_options(const Workload& workload, const WorkloadOptions& options) {
  const int ranks = workload.header.ranks;
  if (options.ranks > 0 && ranks > 0 && options.ranks != ranks) {
    throw InputError(fmt::format("{} has {}, and {} are asked for; leave --ranks out",
                                 workload.header.name, plural(ranks, "rank"), options.ranks));
  }
  std::map<std::string, int> sizes;
  for (const RankProgram& rank : workload.ranks) {
    for (const RankGroup& group : rank.section.groups) sizes.try_emplace(group.name, group.size());
  }
  std::vector<std::string> names(sizes.size());
  std::ranges::transform(sizes, names.begin(), [](const auto& it) { return it.first; });
  for (const auto& [name, given] : options.groups) {
    if (name.empty()) continue;
    if (!sizes.contains(name)) {
      throw InputError(
          fmt::format("--group-size: there is no group \"{}\"; {}", name, suggest(name, names)));
    }
    if (given.size == sizes[name]) continue;
    throw InputError(fmt::format("--group-size: group {} has {} in the trace", name,
                                 plural(sizes[name], "rank")));
  }
}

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
  return static_cast<int>(std::min(stride, max_ranks));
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
  if (stride <= 0 || stride > max_ranks ||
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

void mirror_first_rank(Workload& workload, const WorkloadOptions& options) {
  const RankProgram model = workload.ranks.front();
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
  require_group_limit(ranks, std::max(least, members / 2));
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const auto [size, stride] = shapes[i];
    if (ranks % (Count{size} * stride) != 0) {
      throw InputError(
          fmt::format("{} do not divide into groups like {}, of {} that lie {} apart; see --ranks "
                      "and --group-size",
                      plural(ranks, "rank"), groups[i].name, size, stride));
    }
    if (!groups[i].members.empty() || size == ranks || size == 1 ||
        options.shape_of(groups[i].name).stride > 0)
      continue;
    workload.header.notes.push_back(
        fmt::format("The {1} ranks of group {0} are taken to lie {2} apart; --group-size "
                    "{0}={1}:STRIDE says otherwise",
                    groups[i].name, size, stride));
  }
  workload.header.notes.push_back(
      fmt::format("All {} ranks make the calls of the one that was traced", ranks));
  workload.header.ranks = static_cast<int>(ranks);
  workload.ranks.assign(ranks, model);
  for (int rank = 0; rank < ranks; ++rank) {
    RankSection& section = workload.ranks[rank].section;
    section.rank = rank;
    for (std::size_t i = 0; i < groups.size(); ++i)
      section.groups[i].members = members_around(rank, shapes[i]);
  }
}

}  // namespace

GroupShape WorkloadOptions::shape_of(const std::string& group) const {
  return groups.contains(group) ? groups.at(group)
         : groups.contains("")  ? groups.at("")
                                : GroupShape{};
}

void WorkloadOptions::add_group(const std::string& text) {
  const auto equals = text.rfind('=');
  std::string name = equals == std::string::npos ? "" : text.substr(0, equals);
  if (name.ends_with("_group")) name.resize(name.size() - 6);
  const std::vector<std::string> numbers = split(text.substr(equals + 1), ':');
  const auto number = [&](const std::string& word) {
    require_within(parse_integer(word), 1, max_ranks);
    return static_cast<int>(parse_integer(word));
  };
  try {
    groups[name] = {number(numbers[0]), numbers.size() > 1 ? number(numbers[1]) : 0};
  } catch (const InputError& error) {
    throw InputError(fmt::format("--group-size {}: {}; write NAME=SIZE or NAME=SIZE:STRIDE", text,
                                 error.what()));
  }
}

Workload read_workload_sources(const WorkloadOptions& options, const TakeEvent& take) {
  std::optional<Workload> all;
  for (const std::string& source : options.sources) {
    for (const fs::path& file : files_of(source)) {
      Workload one = read_source(file, options, take);
      if (!all) {
        all = std::move(one);
        continue;
      }
      if (one.header.source != "kineto" || all->header.source != "kineto" ||
          one.header.ranks != all->header.ranks) {
        throw InputError(fmt::format(
            "{} is not another rank of the same job; only PyTorch traces combine, so give one file",
            file.string()));
      }
      const int rank = one.ranks.front().section.rank;
      if (std::ranges::count(all->ranks, rank,
                             [](const RankProgram& it) { return it.section.rank; }) > 0) {
        throw InputError(fmt::format("{} is a second trace of rank {}; give one file for each rank",
                                     file.string(), rank));
      }
      all->ranks.push_back(std::move(one.ranks.front()));
    }
  }
  if (!all) throw InputError("name a workload");
  check_options(*all, options);
  return std::move(*all);
}

Workload load_workload(const WorkloadOptions& options) {
  Workload workload = read_workload_sources(options);
  const int ranks = workload.header.ranks;
  std::ranges::sort(workload.ranks, {}, [](const RankProgram& it) { return it.section.rank; });
  bool is_complete = std::ssize(workload.ranks) == ranks;
  for (int rank = 0; is_complete && rank < ranks; ++rank) {
    const RankSection& section = workload.ranks[rank].section;
    is_complete =
        section.rank == rank && std::ranges::all_of(section.groups, [&](const RankGroup& it) {
          return std::ranges::count(it.members, rank) == 1 && std::ranges::min(it.members) >= 0 &&
                 std::ranges::max(it.members) < ranks;
        });
  }
  if (!is_complete) mirror_first_rank(workload, options);
  return workload;
}

}  // namespace collscope
