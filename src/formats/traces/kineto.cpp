// PyTorch's profiler traces. A call is recorded on the processor, and its kernels are found by the
// launches within it. Newer traces repeat its parameters in the kernel's arguments.
#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "formats/parsing/words.hpp"
#include "formats/traces/kineto_event.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::traces {
namespace {

using nlohmann::json;

void give_kernel(TorchCall& call, TorchEvent kernel) {
  const Span before = call.kernels.value_or(kernel.span);
  call.kernels = {std::min(before.start_ns, kernel.span.start_ns),
                  std::max(before.end_ns, kernel.span.end_ns)};
  ++call.records;
  if (kernel.group_size == 0 || call.description.group_size > 0) return;
  kernel.complete_from(call.description);
  call.description = std::move(kernel);
}

bool lacks_shapes(const TorchCall& call) {
  const std::optional<Collective> collective = traced_collective(call.description.operation);
  return collective && collective != Collective::barrier && !call.description.input &&
         !call.description.output;
}

class KinetoReader : public JsonTraceReader {
 public:
  KinetoReader(const fs::path& path, const WorkloadOptions& options)
      : rank_(path, options, "kineto", "communication event", "event") {}

  void add(const json& event, Count number) override {
    const json& args = member_of(event, "args");
    const std::string name = event.value("name", "");
    const std::string category = support::to_lower(event.value("cat", ""));
    // These two repeat other events: as Python's stack, and on the GPU's timeline.
    if (category == "python_function" || category == "gpu_user_annotation") return;
    const bool is_seen = looks_like_communication(name) || args.contains("Collective name");
    if (is_seen) rank_.trace.account.see();
    if (!event.contains("dur")) {
      if (is_seen) rank_.leave_out("there is no duration", {number});
    } else if (category == "kernel" && is_seen) {
      add_kernel(name, event, number);
    } else if (is_seen) {
      add_host_event(name, event, number);
    } else if (category == "kernel" || category.ends_with("memcpy") ||
               category.ends_with("memset")) {
      computing_.push_back(span_of(event));
    } else if (category.ends_with("runtime") || category == "cuda_driver") {
      if (contains(name, "Launch") && args.contains("correlation"))
        launches_.push_back({args["correlation"], thread_of(event), span_of(event).start_ns});
    } else if (name.starts_with("aten::")) {
      if (computing_.empty()) host_computing_[thread_of(event)].push_back(span_of(event));
    } else if (name.starts_with("ProfilerStep#")) {
      ++steps_;
    }
  }

  ParsedTrace finish(const json& rest) override {
    const json& info = member_of(rest, "distributedInfo");
    ParsedTrace& trace = rank_.trace;
    if (info.contains("rank"))
      trace.rank = static_cast<int>(whole_number(info["rank"], support::max_ranks - 1));
    if (info.contains("world_size"))
      trace.header.ranks = static_cast<int>(whole_number(info["world_size"], support::max_ranks));
    trace.header.steps = std::max(steps_, 1);
    groups_.read_config(member_of(info, "pg_config"), rank_);
    nest_events();
    TorchCalls joined = join_torch_events(events_, rank_);
    attach_kernels(joined);
    add_calls(joined.calls);
    if (computing_.empty()) compute_on_host();
    return rank_.finish(std::move(computing_));
  }

 private:
  struct Kernel {
    /// Its operation is empty where only the call that launched it can tell.
    TorchEvent description;
    Count correlation;
  };
  struct KernelLaunch {
    Count correlation;
    std::size_t thread;
    std::int64_t time_ns;
  };

  void take_parameters(const json& args, TorchEvent& event) {
    take_profiled_parameters(args, event);
    if (event.group_size == 0) return;
    const std::string group =
        event.group.empty() ? fmt::format("of_{}", event.group_size) : event.group;
    if (known_groups_.insert(group).second)
      rank_.set_members(group, traced_members(args.value("Process Group Ranks", "")));
  }

  void add_host_event(const std::string& name, const json& event, Count number) {
    std::optional<TorchEvent> layer = TorchEvent::named(name);
    if (!layer) return leave_out_label(name, number, rank_);
    const json& args = member_of(event, "args");
    if (layer->layer != TorchLayer::parameters) {
      layer->take_arguments(profiled_arguments(args));
    } else if (args.contains("Collective name")) {
      take_parameters(args, *layer);
    }
    layer->place = number;
    layer->span = span_of(event);
    layer->thread = thread_of(event);
    events_.push_back(std::move(*layer));
  }

  void add_kernel(const std::string& name, const json& event, Count number) {
    const json& args = member_of(event, "args");
    TorchEvent kernel{.layer = TorchLayer::parameters, .place = number, .span = span_of(event)};
    const std::string function = name.substr(0, name.find('<'));
    if (args.contains("Collective name")) {
      take_parameters(args, kernel);
    } else if (!contains(function, "nccl") && !contains(function, "rccl")) {
      kernel.layer = TorchLayer::symmetric_memory;
      kernel.library = "symm_mem";
      kernel.operation = symmetric_operation(name);
    }
    kernels_.push_back(
        {std::move(kernel), args.contains("correlation") ? args["correlation"].get<Count>() : -1});
  }

  void nest_events() {
    std::ranges::stable_sort(
        events_, {}, [](const TorchEvent& it) { return std::pair(it.span.start_ns, it.layer); });
    for (int i = 0; i < std::ssize(events_); ++i) {
      TorchEvent& event = events_[i];
      std::vector<int>& earlier = by_thread_[event.thread];
      // Old traces count whole microseconds, so an event may start as the one before it ends.
      const std::int64_t inside_ns = std::min(event.span.start_ns + 1, event.span.end_ns);
      int outer = around(earlier.empty() ? -1 : earlier.back(), inside_ns);
      // A library's call may last until its work is done, and holds no other.
      if (outer >= 0 && events_[outer].layer == TorchLayer::library)
        outer = around(events_[outer].parent, inside_ns);
      event.parent = outer;
      earlier.push_back(i);
    }
  }

  // The event itself or the nearest around it that has not ended by then; otherwise -1.
  int around(int event, std::int64_t time_ns) const {
    while (event >= 0 && events_[event].span.end_ns < time_ns) event = events_[event].parent;
    return event;
  }

  // By a kernel's correlation, the call within which it was launched.
  std::unordered_map<Count, int> launching_calls(const TorchCalls& joined) {
    std::unordered_map<Count, int> calls;
    for (const auto& [correlation, thread, time_ns] : launches_) {
      const std::vector<int>& events = by_thread_[thread];
      const auto after = std::ranges::upper_bound(
          events, time_ns, {}, [&](int it) { return events_[it].span.start_ns; });
      const int event = after == events.begin() ? -1 : around(*(after - 1), time_ns);
      if (event >= 0 && joined.call_of[event] >= 0) calls[correlation] = joined.call_of[event];
    }
    return calls;
  }

  void attach_kernels(TorchCalls& joined) {
    std::unordered_map<Count, int> launched = launching_calls(joined);
    // A trace that was filtered may have lost the launches.
    std::unordered_map<Count, int> by_id;
    for (int i = 0; i < std::ssize(joined.calls); ++i)
      by_id[joined.calls[i].description.external_id] = i;
    by_id.erase(-1);
    for (auto& [kernel, correlation] : kernels_) {
      if (launched.contains(correlation)) {
        give_kernel(joined.calls[launched[correlation]], kernel);
      } else if (by_id.contains(kernel.external_id)) {
        give_kernel(joined.calls[by_id[kernel.external_id]], kernel);
      } else if (!kernel.operation.empty()) {
        joined.calls.push_back({kernel, 1, kernel.span});
      } else if (kernel.layer == TorchLayer::symmetric_memory) {
        computing_.push_back(kernel.span);
        rank_.leave_out("kernels of a kind that collscope does not know count as computation",
                        {kernel.place});
      } else {
        ++rank_.trace.stray_kernels;
        rank_.trace.stray_ns += static_cast<double>(kernel.span.end_ns - kernel.span.start_ns);
        rank_.leave_out("no traced call launched the NCCL kernel, so its size is unknown",
                        {kernel.place});
      }
    }
  }

  void add_calls(const std::deque<TorchCall>& calls) {
    // A call's time on the processor says nothing of its time on the GPU.
    const auto is_symmetric = [](const TorchCall& it) {
      return it.description.library == "symm_mem";
    };
    std::array<bool, 2> has_kernels{};
    for (const TorchCall& call : calls)
      has_kernels.at(is_symmetric(call)) |= call.kernels.has_value();
    bool lacks_times = false;
    for (const TorchCall& call : calls) {
      const TorchEvent& it = call.description;
      if (call.kernels || it.runs_on_host()) {
        add_torch_call(call, call.kernels.value_or(it.span), groups_, rank_);
      } else if (has_kernels.at(is_symmetric(call)) && traced_collective(it.operation)) {
        rank_.leave_out("the trace has no kernel of the call", {it.place, call.records});
      } else {
        lacks_times = lacks_times || traced_collective(it.operation);
        add_torch_call(call, Span{it.span.start_ns, it.span.start_ns}, groups_, rank_);
      }
    }
    if (lacks_times) rank_.note("The trace has no kernels of its calls, so they have no times");
    if (std::ranges::any_of(calls, lacks_shapes))
      rank_.note(
          "Calls have sizes if they are profiled with record_shapes=True, outside CUDA graphs");
  }

  // Without a GPU, the threads that make the calls compute; the others are the library's.
  void compute_on_host() {
    for (const TorchEvent& event : events_) {
      if (event.layer != TorchLayer::c10d) continue;
      const std::deque<Span> spans = std::exchange(host_computing_[event.thread], {});
      computing_.insert(computing_.end(), spans.begin(), spans.end());
    }
  }

  TracedRank rank_;
  TorchGroups groups_;
  std::set<std::string> known_groups_;
  int steps_ = 0;
  std::deque<TorchEvent> events_;
  /// The positions of each thread's events.
  std::map<std::size_t, std::vector<int>> by_thread_;
  std::deque<Kernel> kernels_;
  std::deque<KernelLaunch> launches_;
  std::deque<Span> computing_;
  std::map<std::size_t, std::deque<Span>> host_computing_;
};

}  // namespace

std::unique_ptr<JsonTraceReader> kineto_reader(const fs::path& path,
                                               const WorkloadOptions& options) {
  return std::make_unique<KinetoReader>(path, options);
}

}  // namespace collscope::traces
