// PyTorch's profiler traces. Newer ones describe a collective in its kernel's arguments; older ones
// in an annotation on the processor, which encloses the call that launched the kernel.
#include <algorithm>
#include <cmath>

#include "core/json_file.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "traces/overlaps.hpp"
#include "traces/readers.hpp"

namespace collscope {
namespace {

using Tree = nlohmann::json;

Count whole_at(const Tree& json, const char* key, Count most = Count{1} << 44U) {
  const Tree& value = json.at(key);
  const Count number =
      value.is_string() ? parse_integer(value.get<std::string>()) : value.get<Count>();
  require_within(number, 0, most);
  return number;
}

std::int64_t nanoseconds_at(const Tree& event, const char* key) {
  const double us = event.at(key);
  if (!(us >= 0 && us < 4e15)) throw InputError(fmt::format("an event has {} as its {}", us, key));
  return std::llround(static_cast<long double>(us) * 1000);
}

// Of a tensor's sides, or of a list of tensors.
Count elements_in(const Tree& sides) {
  const bool is_list = !sides.empty() && sides[0].is_array();
  Count elements = is_list ? 0 : 1;
  for (const Tree& it : sides)
    elements = is_list ? elements + elements_in(it) : bounded_product(elements, it);
  return elements;
}

class KinetoReader {
 public:
  explicit KinetoReader(const WorkloadOptions& options) : rank_(options) {}

  // Each event is dropped once it is read, and so is all else but `distributedInfo`.
  Workload read(TraceFile& file) {
    std::string key;
    const Tree rest =
        Tree::parse(file.stream(), [&](int depth, Tree::parse_event_t event, Tree& value) {
          if (depth > 64) throw InputError("it nests more than 64 deep, the limit");
          if (event == Tree::parse_event_t::key && depth == 1) key = value;
          if (depth != 2 || key == "distributedInfo") return true;
          if (event == Tree::parse_event_t::object_end && key == "traceEvents") add(value);
          return event == Tree::parse_event_t::object_start;
        });
    const Tree info = rest.value("distributedInfo", Tree::object());
    const Tree groups = info.value("pg_config", Tree::array());
    if (calls_.empty())
      join_annotations(groups.is_array() && groups.size() == 1 ? groups[0].value("pg_size", 0) : 0);
    for (RankGroup& group : rank_.section.groups) {
      for (const Tree& it : groups) {
        if (group.members.empty() && it.value("pg_name", "") == group.name)
          group.members = it.value("ranks", group.members);
      }
      if (std::ssize(group.members) != group.stated_size) group.members.clear();
    }
    rank_.section.rank =
        info.contains("rank") ? static_cast<int>(whole_at(info, "rank", max_ranks - 1)) : 0;
    rank_.section.tail_ns = place_calls(std::move(calls_), std::move(computing_), rank_.events);
    return rank_.finish({"", "kineto", "",
                         info.contains("world_size")
                             ? static_cast<int>(whole_at(info, "world_size", max_ranks))
                             : 0,
                         std::max(steps_, 1)});
  }

 private:
  struct Annotation {
    Span span;
    std::size_t thread;
    std::string name;
    /// Nothing where shapes were not recorded.
    std::optional<Count> elements{};
    std::string type{};
    std::optional<Span> kernels{};
  };
  struct Launching {
    Count correlation;
    std::size_t thread;
    std::int64_t time_ns;
  };

  void add(const Tree& event) {
    ++number_;
    if (!event.contains("cat") || !event.contains("dur") || !event.contains("name")) return;
    try {
      add_span(to_lower(event["cat"].get_ref<const std::string&>()),
               event["name"].get_ref<const std::string&>(), event);
    } catch (const std::exception& error) {
      throw InputError(fmt::format("event {} of traceEvents: {}", number_, error.what()));
    }
  }

  void add_span(const std::string& category, const std::string& name, const Tree& event) {
    static const Tree none = Tree::object();
    const Tree& args = event.contains("args") ? event["args"] : none;
    const auto span = [&] {
      return Span{nanoseconds_at(event, "ts"),
                  nanoseconds_at(event, "ts") + nanoseconds_at(event, "dur")};
    };
    const auto thread = [&] {
      return std::hash<Tree>{}(event.at("pid")) * 1000003 ^ std::hash<Tree>{}(event.at("tid"));
    };
    if (category == "kernel" && args.contains("Collective name")) {
      add_kernel(span(), args);
    } else if (category == "kernel" && (name.starts_with("nccl") || name.starts_with("rccl"))) {
      if (args.contains("correlation")) bare_kernels_[args["correlation"]] = span();
    } else if (category == "kernel" || category.ends_with("memcpy") ||
               category.ends_with("memset")) {
      computing_.push_back(span());
    } else if (category.ends_with("runtime") || category == "cuda_driver") {
      if (calls_.empty() && name.find("Launch") != std::string::npos &&
          args.contains("correlation")) {
        launchings_.push_back({args["correlation"], thread(), span().start_ns});
      }
    } else if (!category.starts_with("gpu_")) {
      if (name.starts_with("ProfilerStep#")) ++steps_;
      if (!name.starts_with("nccl:") || !calls_.empty()) return;
      Annotation& annotation =
          annotations_.emplace_back(Annotation{span(), thread(), name.substr(5)});
      if (args.value("Input Dims", none).empty()) return;
      annotation.elements = elements_in(args["Input Dims"].at(0));
      annotation.type = args.at("Input type").at(0);
    }
  }

  void add_kernel(Span span, const Tree& args) {
    const std::string name = args["Collective name"];
    const std::optional<Collective> collective = traced_collective(name);
    if (!collective) return rank_.leave_out(name);
    const int size =
        args.contains("Group size") ? static_cast<int>(whole_at(args, "Group size", max_ranks)) : 0;
    const int group =
        rank_.group(args.value("Process Group Name", fmt::format("of_{}", size)), size);
    std::vector<int>& members = rank_.group_at(group).members;
    if (members.empty()) members = traced_members(args.value("Process Group Ranks", ""));
    const Count elements = *collective == Collective::scatter
                               ? bounded_product(whole_at(args, "Out msg nelems"), size)
                               : whole_at(args, "In msg nelems");
    add_call(*collective, group, elements, args.at("dtype"), span);
  }

  void add_call(Collective collective, int group, Count elements, const std::string& type,
                Span span) {
    const Datatype datatype = traced_datatype(type);
    const Count bytes =
        rank_.whole_bytes(collective, group, bounded_product(elements, size_bytes(datatype)));
    calls_.push_back(
        {span, {.collective = collective, .group = group, .bytes = bytes, .datatype = datatype}});
  }

  // Such a trace names no groups, so each collective stands for one.
  void join_annotations(int only_group_size) {
    const auto place = [](const Annotation& it) { return std::pair(it.thread, it.span.start_ns); };
    std::ranges::sort(annotations_, {}, place);
    for (const auto& [correlation, thread, time_ns] : launchings_) {
      const auto kernel = bare_kernels_.find(correlation);
      if (kernel == bare_kernels_.end()) continue;
      const auto after =
          std::ranges::upper_bound(annotations_, std::pair(thread, time_ns), {}, place);
      if (after == annotations_.begin() || (after - 1)->thread != thread ||
          (after - 1)->span.end_ns < time_ns)
        continue;
      std::optional<Span>& all = (after - 1)->kernels;
      const Span before = all.value_or(kernel->second);
      all = {std::min(before.start_ns, kernel->second.start_ns),
             std::max(before.end_ns, kernel->second.end_ns)};
    }
    for (const Annotation& it : annotations_) {
      if (!it.kernels) continue;
      const std::optional<Collective> collective = traced_collective(it.name);
      if (!collective) {
        rank_.leave_out(it.name);
      } else if (it.elements) {
        add_call(*collective,
                 rank_.group(std::string(name_of(*collective)), std::max(only_group_size, 0)),
                 *it.elements, it.type, *it.kernels);
      } else {
        throw InputError(
            fmt::format("nccl:{} has no sizes; profile again with record_shapes=True", it.name));
      }
    }
  }

  TracedRank rank_;
  Count number_ = 0;
  int steps_ = 0;
  std::deque<TimedCall> calls_;
  std::deque<Span> computing_;
  std::vector<Annotation> annotations_;
  std::deque<Launching> launchings_;
  std::map<Count, Span> bare_kernels_;
};

}  // namespace

Workload read_kineto(TraceFile& file, const WorkloadOptions& options) {
  try {
    return KinetoReader(options).read(file);
  } catch (const Tree::exception& error) {
    throw InputError(
        fmt::format("the trace is cut short or damaged ({}); export it again", cause_of(error)));
  }
}

}  // namespace collscope
