#include "formats/traces/load.hpp"

#include <algorithm>
#include <climits>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/parsing/words.hpp"
#include "formats/traces/job.hpp"
#include "formats/traces/mirror.hpp"
#include "formats/traces/readers.hpp"
#include "formats/traces/transformer.hpp"
#include "host/process.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::traces {
namespace {

// The file or folder itself, or the shipped model of that name.
fs::path path_of_source(const std::string& source) {
  if (fs::exists(fs::path(source) / "manifest.json")) {
    throw InputError(source + " is a run directory, and no workload; --from and --tuning take one");
  }
  if (fs::exists(source)) return source;
  const fs::path shipped = host::shared_path("configs/workloads");
  if (fs::exists(shipped / (source + ".json"))) return shipped / (source + ".json");
  std::vector<std::string> names;
  if (fs::is_directory(shipped)) {
    for (const fs::path& file : archives::files_in(shipped)) names.push_back(file.stem());
  }
  throw InputError(fmt::format(
      "there is no file {}; check its path{}", source,
      names.empty() ? "" : fmt::format(", or name a shipped model: {}", fmt::join(names, ", "))));
}

workload::Workload read_recording(TraceFile& file, const workload::TakeEvent& take) {
  workload::Workload workload;
  std::shared_ptr<workload::Events> events;
  workload.header = workload::read_workload(
      file.stream(),
      take ? take
           : [&](const workload::RankSection& /*rank*/,
                 const workload::Event& it) { events->push_back(it); },
      [&](const workload::RankSection& section, bool is_complete) {
        if (is_complete) workload.ranks.push_back({section, events});
        events = std::make_shared<workload::Events>();
      });
  return workload;
}

bool is_recording(std::string_view head) {
  return contains(head.substr(0, 4096), "\"workload_format\"");
}

bool is_model(std::string_view head) {
  if (!support::trim(head).starts_with('{') && !support::trim(head).starts_with('/')) return false;
  const std::string text = support::to_lower(head);
  const auto has = [&](const char* key) { return contains(text, key); };
  return has("\"layers\"") && !has("\"traceevents\"") && !has("\"nodes\"") && !has("\"entries\"");
}

void give_events(const workload::Workload& workload, const workload::TakeEvent& take) {
  for (const workload::RankProgram& rank : workload.ranks) {
    for (std::size_t i = 0; take && i < rank.events->size(); ++i)
      take(rank.section, (*rank.events)[i]);
  }
}

// Reads every file of the sources. A recording or a model is a whole workload, and traces are
// ranks.
class SourceReader {
 public:
  SourceReader(const WorkloadOptions& options, const workload::TakeEvent& take)
      : options_(options), take_(take) {
    if (options.sources.empty()) throw InputError("name a workload");
    for (const std::string& source : options.sources) {
      const fs::path path = path_of_source(source);
      if (!fs::is_directory(path)) {
        read_path(path, true);
        continue;
      }
      const std::vector<fs::path> files = archives::files_in(path);
      if (files.empty())
        throw InputError(fmt::format("there is no file in {}; check its path", source));
      for (const fs::path& file : files) read_path(file, false);
    }
  }

  std::optional<workload::Workload> whole;
  TracedJob job;

 private:
  // A file that the user named must be a source. Others may be anything.
  void read_path(const fs::path& path, bool is_named) {
    const auto read_member = [&](const archives::ArchiveMember& member) {
      const bool is_all = member.is_bare && member.path.parent_path() == path.parent_path();
      TraceFile file(is_all ? path : member.path, member.read);
      read_file(file, is_named && is_all);
    };
    archives::walk_file(
        path, {read_member, [](const fs::path& archive, const std::string& cause) {
                 throw InputError(fmt::format("{} is cut short or damaged ({}); copy it again",
                                              archive.string(), cause));
               }});
  }

  void read_file(TraceFile& file, bool is_named) {
    const std::string path = file.path();
    try {
      if (!is_model(file.head()) && !options_.changes.empty())
        throw InputError("--set is for the description of a model, and this is none");
      if (!is_recording(file.head()) && !is_model(file.head())) return add_trace(file, is_named);
      require_alone(!whole && job.is_empty());
      if (is_recording(file.head())) {
        whole = read_recording(file, take_);
        return;
      }
      whole = generate_training(
          read_model(std::string(file.head()), path, options_.changes, options_.ranks));
      give_events(*whole, take_);
    } catch (const InputError& error) {
      const std::string what = error.what();
      const char* separator = what.starts_with("line ") ? ", " : ": ";
      throw InputError(what.starts_with(path) ? what : path + separator + what);
    }
  }

  void add_trace(TraceFile& file, bool is_named) {
    std::optional<ParsedTrace> trace = read_trace(file, options_);
    if (!trace && is_named) {
      throw InputError(
          "this is no recording, model, PyTorch or Chakra trace, flight recorder's dump, NCCL log, "
          "or AICB or TraceLens table; if it was cut short, make it again");
    }
    if (!trace) return job.skip(file.path(), "it is no trace of a kind that collscope reads");
    if (!is_named && trace->account.used() + trace->account.left_out() == 0)
      return job.skip(file.path(), "nothing in it looks like a call");
    require_alone(!whole);
    job.add(std::move(*trace));
  }

  static void require_alone(bool is_alone) {
    if (!is_alone) throw InputError("a recording or a model combines with no other file; give one");
  }

  const WorkloadOptions& options_;
  const workload::TakeEvent& take_;
};

void check_options(const SourceWorkload& source, const WorkloadOptions& options) {
  const workload::Workload& workload = source.workload;
  const int ranks = workload.header.ranks;
  if (options.ranks > 0 && ranks > 0 && options.ranks != ranks) {
    throw InputError(fmt::format("{} has {}, and {} are asked for; leave --ranks out",
                                 workload.header.name, support::plural(ranks, "rank"),
                                 options.ranks));
  }
  std::map<std::string, int> sizes;
  for (const workload::RankProgram& rank : workload.ranks) {
    for (const workload::RankGroup& group : rank.section.groups)
      sizes.try_emplace(group.name, group.size());
  }
  for (const auto& [rank, listed] : source.listed) {
    for (const ListedCalls& calls : listed) sizes.try_emplace(calls.group, calls.ranks);
  }
  std::vector<std::string> names;
  for (const auto& [name, size] : sizes) names.push_back(name);
  for (const auto& [name, given] : options.groups) {
    if (name.empty()) continue;
    if (!sizes.contains(name)) {
      throw InputError(fmt::format("--group-size: there is no group \"{}\"; {}", name,
                                   support::suggest(name, names)));
    }
    if (given.size == sizes[name]) continue;
    throw InputError(fmt::format("--group-size: group {} has {} in the trace", name,
                                 support::plural(sizes[name], "rank")));
  }
}

}  // namespace

void CallTotal::add(Count call_bytes, std::int64_t call_ns) {
  constexpr Count most = Count{1} << 62U;
  *this = {calls + 1, std::min(bytes + call_bytes, most), std::min(time_ns + call_ns, most)};
}

GroupShape WorkloadOptions::shape_of(const std::string& group) const {
  return groups.contains(group) ? groups.at(group)
         : groups.contains("")  ? groups.at("")
                                : GroupShape{};
}

void WorkloadOptions::add_group(const std::string& text) {
  const auto equals = text.rfind('=');
  std::string name = equals == std::string::npos ? "" : text.substr(0, equals);
  if (name.ends_with("_group")) name.resize(name.size() - 6);
  const std::vector<std::string> numbers = support::split(text.substr(equals + 1), ':');
  const auto number = [&](const std::string& word) {
    support::require_within(support::parse_integer(word), 1, support::max_ranks);
    return static_cast<int>(support::parse_integer(word));
  };
  try {
    groups[name] = {number(numbers[0]), numbers.size() > 1 ? number(numbers[1]) : 0};
  } catch (const InputError& error) {
    throw InputError(fmt::format("--group-size {}: {}; write NAME=SIZE or NAME=SIZE:STRIDE", text,
                                 error.what()));
  }
}

SourceWorkload read_workload_sources(const WorkloadOptions& options,
                                     const workload::TakeEvent& take) {
  SourceReader reader(options, take);
  SourceWorkload source =
      reader.whole ? SourceWorkload{std::move(*reader.whole)} : std::move(reader.job).as_traced();
  check_options(source, options);
  if (!reader.whole) give_events(source.workload, take);
  return source;
}

CallSummary summarise_calls(const WorkloadOptions& options) {
  // Calls that cannot be replayed come last, and those without a size stay apart from the others.
  using Key = std::tuple<int, std::string, std::string, int, bool>;
  std::map<Key, std::map<int, CallTotal>> by_rank;
  CallSummary summary;
  summary.source = read_workload_sources(
      options, [&](const workload::RankSection& section, const workload::Event& event) {
        if (event.is_wait()) return;
        const workload::RankGroup& group = section.groups[event.group];
        const std::string name(event.is_message ? "send" : name_of(event.collective));
        by_rank[{static_cast<int>(event.collective), name, group.name, group.size(), true}]
               [section.rank]
                   .add(event.bytes, event.time_ns);
      });
  for (const auto& [rank, listed] : summary.source.listed) {
    for (const ListedCalls& it : listed)
      by_rank[{INT_MAX, it.name, it.group, it.ranks, it.has_bytes}][rank] = it.total;
  }
  for (const auto& [key, totals] : by_rank) {
    const auto& [order, name, group, ranks, has_bytes] = key;
    const auto most =
        std::ranges::max_element(totals, {}, [](auto& it) { return it.second.calls; });
    summary.calls.push_back({name, group, ranks, has_bytes, most->second});
  }
  return summary;
}

workload::Workload load_workload(const WorkloadOptions& options) {
  const workload::TakeEvent keep_all;
  SourceReader reader(options, keep_all);
  SourceWorkload source = reader.whole ? SourceWorkload{std::move(*reader.whole)}
                                       : std::move(reader.job).for_replay(options.ranks);
  check_options(source, options);
  workload::Workload& workload = source.workload;
  if (source.needs_mirroring) mirror_first_rank(workload, options);
  workload.header.notes = source.notes();
  return std::move(workload);
}

std::vector<std::string> SourceWorkload::notes() const {
  std::vector<std::string> all = workload.header.notes;
  all.insert(all.end(), account.begin(), account.end());
  return all;
}

}  // namespace collscope::traces
