#include "formats/traces/torch_calls.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "formats/parsing/words.hpp"
#include "support/units.hpp"

namespace collscope::traces {
namespace {

using nlohmann::json;

bool is_same_operation(const TorchEvent& a, const TorchEvent& b) {
  return traced_collective(a.operation) == traced_collective(b.operation) &&
         traced_message(a.operation) == traced_message(b.operation);
}

// An operator may run as several calls of the library or as none, so it starts no call itself.
bool starts_call(const TorchEvent& event) {
  if (event.layer == TorchLayer::c10d) return false;
  if (event.layer != TorchLayer::parameters) return true;
  return traced_collective(event.operation) || !traced_message(event.operation).empty();
}

class TorchJoiner {
 public:
  explicit TorchJoiner(const std::deque<TorchEvent>& events)
      : events_(events), is_inside_(events.size()) {
    joined.call_of.assign(events.size(), -1);
    for (int i = 0; i < std::ssize(events); ++i) add(i);
  }

  TorchCalls joined;

 private:
  void add(int position) {
    const TorchEvent& event = events_[position];
    const int parent = event.library == "gloo" ? take_operator(event) : event.parent;
    if (parent >= 0 && is_inside_[parent]) {
      is_inside_[position] = true;
      attach(position, joined.call_of[parent]);
    } else if (starts_call(event)) {
      is_inside_[position] = true;
      const int call = static_cast<int>(joined.calls.size());
      joined.calls.push_back({event});
      attach(position, call);
      for (int outer = parent; outer >= 0 && joined.call_of[outer] < 0;
           outer = events_[outer].parent) {
        attach(outer, call);
      }
    } else if (event.layer == TorchLayer::c10d) {
      constexpr std::size_t most_pending = 256;
      pending_.push_back(position);
      if (pending_.size() > most_pending) pending_.pop_front();
    }
  }

  void attach(int position, int call) {
    joined.call_of[position] = call;
    joined.calls[call].description.complete_from(events_[position]);
    ++joined.calls[call].records;
  }

  // Gloo's threads take calls from a queue, so its call belongs to the oldest operator that fits.
  int take_operator(const TorchEvent& call) {
    std::erase_if(pending_, [&](int it) { return joined.call_of[it] >= 0; });
    const auto found = std::ranges::find_if(pending_, [&](int it) {
      const TorchEvent& op = events_[it];
      return is_same_operation(op, call) && (!op.input || !call.input || op.input == call.input);
    });
    return found == pending_.end() ? -1 : *found;
  }

  const std::deque<TorchEvent>& events_;
  /// Whether the event starts a call or lies within one that does.
  std::vector<bool> is_inside_;
  std::deque<int> pending_;
};

}  // namespace

std::optional<TorchEvent> TorchEvent::named(std::string_view name) {
  using enum TorchLayer;
  if (name == "record_param_comms") return TorchEvent{parameters};
  if (name.starts_with("c10d::")) return TorchEvent{c10d, "", std::string(name.substr(6))};
  if (name.starts_with("symm_mem::") && traced_collective(name))
    return TorchEvent{symmetric_memory, "symm_mem", std::string(name.substr(10))};
  const std::string_view called = library_operation(name);
  if (called.empty()) return std::nullopt;
  return TorchEvent{TorchLayer::library, std::string(name.substr(0, name.find(':'))),
                    std::string(called)};
}

void TorchEvent::take_arguments(const std::vector<TorchArgument>& arguments) {
  if (arguments.empty()) return;
  const std::optional<Collective> collective = traced_collective(operation);
  type = arguments[0].type;
  input = arguments[0].elements;
  if (layer == TorchLayer::library) {
    // Each tensor of a list is an argument of its own. In a scatter, any one of them is a block.
    if (collective == Collective::scatter) output = input;
    for (std::size_t i = 1; input && i < arguments.size(); ++i)
      input = bounded_product(*input + arguments[i].elements.value_or(0), 1);
  }
  if (layer != TorchLayer::c10d || !collective) return;
  if (has_blocks(*collective) && arguments.size() > 1)
    output = std::exchange(input, arguments[1].elements);
  const auto first_integer = std::ranges::find_if(
      arguments, [](const TorchArgument& it) { return it.number.has_value(); });
  if (has_root(*collective) && first_integer != arguments.end() &&
      first_integer->number < support::max_ranks)
    root = static_cast<int>(*first_integer->number);
}

void TorchEvent::complete_from(const TorchEvent& other) {
  if (library.empty()) library = other.library;
  if (!is_same_operation(*this, other)) return;
  if (!input) input = other.input;
  if (!output) output = other.output;
  if (type.empty()) type = other.type;
  if (!root) root = other.root;
}

TorchCalls join_torch_events(const std::deque<TorchEvent>& events, TracedRank& rank) {
  TorchCalls joined = TorchJoiner(events).joined;
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (joined.call_of[i] >= 0) continue;
    const TorchEvent& event = events[i];
    rank.leave_out(
        event.operation == "wait" ? "a wait is no call of its own"
        : event.layer == TorchLayer::c10d
            ? fmt::format("no library call of its kind belongs to c10d::{:.40}", event.operation)
            : "record_param_comms with no library call in it, such as a wait",
        {event.place});
  }
  return joined;
}

std::string tensor_type_in(std::string_view types) {
  const std::size_t at = types.find("Tensor(");
  if (at == std::string::npos) return "";
  const std::string_view type = types.substr(at + 7, types.find(')', at) - at - 7);
  return type.starts_with("nullptr") ? "" : std::string(type);
}

void TorchGroups::read(std::string_view text, TracedRank& rank) {
  support::require_shallow(text);
  const json config = json::parse(text, nullptr, false);
  if (config.is_array()) read_config(config, rank);
}

void TorchGroups::read_config(const json& config, TracedRank& rank) {
  for (const json& group : config) {
    const json& size = member_of(group, group.contains("pg_size") ? "pg_size" : "group_size");
    if (size.is_null()) continue;
    const std::string name = group.value("pg_name", "");
    const int ranks = static_cast<int>(whole_number(size, support::max_ranks));
    groups_[name] = {ranks, group.value("backend_config", "")};
    const json& members = member_of(group, "ranks");
    if (members.is_array())
      rank.set_members(name, traced_members(support::to_text(support::Json(members))));
    // An empty list stands for all ranks.
    if (members.is_array() && members.empty() && rank.trace.header.ranks == 0)
      rank.trace.header.ranks = ranks;
  }
}

void TorchGroups::identify(TracedCall& call, const std::string& library, TracedRank& rank) const {
  if (const auto named = groups_.find(call.group); !call.group.empty()) {
    if (call.group_size == 0 && named != groups_.end()) call.group_size = named->second.size;
    return;
  }
  std::set<int> sizes;
  std::vector<const std::string*> names;
  for (const auto& [name, group] : groups_) {
    // Symmetric memory can be set up over a group of any library.
    const bool may_serve =
        library == "symm_mem" ? group.size > 1
                              : !contains(group.backends, ":") || contains(group.backends, library);
    if (!may_serve || (call.group_size > 0 && group.size != call.group_size)) continue;
    sizes.insert(group.size);
    names.push_back(&name);
  }
  if (sizes.size() == 1) call.group_size = *sizes.begin();
  if (sizes.size() > 1) {
    rank.note(
        fmt::format("The rank is in groups of {} ranks, and the trace does not name a call's group",
                    fmt::join(sizes, " and ")));
  }
  if (library == "symm_mem") call.group = library;
  if (names.size() == 1 && call.group.empty()) call.group = *names[0];
}

void add_torch_call(const TorchCall& call, std::optional<Span> span, const TorchGroups& groups,
                    TracedRank& rank) {
  const TorchEvent& it = call.description;
  const TraceItems items{it.place, call.records};
  // The profiler records no type for a list of tensors, which is all that a scatter's leaf has.
  const bool lacks_type = it.type.empty() && (it.input || it.output);
  if (lacks_type) rank.note(assumed_datatype_note);
  const std::optional<Datatype> datatype =
      lacks_type ? Datatype::float32 : traced_datatype(it.type);
  if (!datatype && !it.type.empty())
    return rank.leave_out(fmt::format("collscope has no datatype \"{:.40}\"", it.type), items);
  TracedCall traced{
      .operation = it.operation, .group = it.group, .group_size = it.group_size, .span = span};
  const auto bytes = [&](std::optional<Count> elements) {
    return elements ? std::optional(bounded_product(*elements, size_bytes(*datatype)))
                    : std::nullopt;
  };
  if (datatype) traced.set_bytes(bytes(it.input), bytes(it.output));
  traced.event.datatype = datatype.value_or(Datatype::uint8);
  traced.event.root = it.root.value_or(0);
  groups.identify(traced, it.library, rank);
  rank.add(traced, items);
}

void leave_out_label(std::string_view name, Count place, TracedRank& rank) {
  rank.trace.account.leave_out(
      "labels and wrappers that are no call of a library",
      fmt::format("\"{:.50}\", number {} of {}", name, place, rank.trace.header.name));
}

}  // namespace collscope::traces
