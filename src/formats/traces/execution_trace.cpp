// PyTorch's execution traces: a node for each operator, with its arguments and no times. Schema
// 1.0.1 has `parent`, `inputs`, `input_shapes` and `input_types`. Later ones have `ctrl_deps`, and
// keep `values`, `shapes` and `types` within `inputs`.
#include <algorithm>
#include <unordered_map>

#include "formats/traces/torch_calls.hpp"
#include "support/units.hpp"

namespace collscope::traces {
namespace {

using nlohmann::json;

struct NodeInputs {
  const json& values;
  const json& shapes;
  const json& types;
};

NodeInputs inputs_of(const json& node) {
  const json& inputs = node.at("inputs");
  if (inputs.is_array()) return {inputs, node.at("input_shapes"), node.at("input_types")};
  return {inputs.at("values"), inputs.at("shapes"), inputs.at("types")};
}

std::vector<TorchArgument> node_arguments(const NodeInputs& inputs) {
  std::vector<TorchArgument> arguments(inputs.types.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string type = inputs.types.at(i);
    const json& value = inputs.values.at(i);
    const std::string element = tensor_type_in(type);
    if (!element.empty()) arguments[i] = {elements_in(inputs.shapes.at(i)), element};
    if (value.is_number_unsigned() && value < support::max_ranks)
      arguments[i].number = value.get<Count>();
  }
  return arguments;
}

class ExecutionTraceReader : public JsonTraceReader {
 public:
  ExecutionTraceReader(const fs::path& path, const WorkloadOptions& options)
      : rank_(path, options, "execution_trace", "communication node", "node") {}

  void add(const json& node, Count /*number*/) override {
    if (!member_of(node, "name").is_string()) return;
    const std::string name = node["name"];
    const Count id = node.at("id");
    const json& parent = member_of(node, node.contains("parent") ? "parent" : "ctrl_deps");
    if (parent.is_number_integer()) parents_[id] = parent;
    if (name.starts_with("ProfilerStep#")) ++steps_;
    if (name == process_groups_node)
      return groups_.read(inputs_of(node).values.at(0).get<std::string>(), rank_);
    if (!looks_like_communication(name)) return;
    rank_.trace.account.see();
    std::optional<TorchEvent> event = TorchEvent::named(name);
    if (!event) return leave_out_label(name, id, rank_);
    event->place = id;
    if (event->layer == TorchLayer::parameters) take_parameters(inputs_of(node), *event);
    event->take_arguments(node_arguments(inputs_of(node)));
    events_.push_back(std::move(*event));
  }

  ParsedTrace finish(const json& /*rest*/) override {
    // A node is written when it ends, and numbered when it starts.
    std::ranges::stable_sort(events_, {}, &TorchEvent::place);
    std::unordered_map<Count, int> positions;
    for (int i = 0; i < std::ssize(events_); ++i) {
      Count id = events_[i].place;
      for (int level = 0; level < 64 && parents_.contains(id) && events_[i].parent < 0; ++level) {
        id = parents_[id];
        if (positions.contains(id)) events_[i].parent = positions[id];
      }
      // A library's call may stay open until its work is done, and holds no other.
      if (events_[i].layer != TorchLayer::library) positions[events_[i].place] = i;
    }
    for (const TorchCall& call : join_torch_events(events_, rank_).calls)
      add_torch_call(call, std::nullopt, groups_, rank_);
    rank_.trace.header.steps = std::max(steps_, 1);
    rank_.note("An execution trace has no times, and so no computation");
    return rank_.finish();
  }

 private:
  // Releases differ in what comes first and last. The middle is always the group, the rank in it,
  // the operation and two lists of split sizes. The last integer after those is the group's size.
  void take_parameters(const NodeInputs& inputs, TorchEvent& event) {
    const json& values = inputs.values;
    std::size_t at = 2;
    while (at + 2 < values.size() && !(values.at(at).is_string() && values.at(at + 1).is_array()))
      ++at;
    if (at + 2 >= values.size()) return;
    event.operation = values[at];
    if (event.operation == "wait") return;
    event.group_size =
        static_cast<int>(std::min<Count>(std::ssize(values[at + 1]), support::max_ranks));
    for (std::size_t i = at + 3; i < values.size(); ++i) {
      if (values[i].is_number_unsigned())
        event.group_size = static_cast<int>(whole_number(values[i], support::max_ranks));
    }
    const json& group = values[at - 2];
    if (group.is_number()) {
      // Old releases give the group's address, which differs from rank to rank.
      const auto number = addresses_.try_emplace(group.dump(), addresses_.size() + 1).first->second;
      event.group = fmt::format("pg{}", number);
    } else {
      event.group = group.is_array() ? group.at(0) : group;
    }
  }

  TracedRank rank_;
  TorchGroups groups_;
  int steps_ = 0;
  std::deque<TorchEvent> events_;
  std::unordered_map<Count, Count> parents_;
  std::map<std::string, std::size_t> addresses_;
};

}  // namespace

std::unique_ptr<JsonTraceReader> execution_trace_reader(const fs::path& path,
                                                        const WorkloadOptions& options) {
  return std::make_unique<ExecutionTraceReader>(path, options);
}

}  // namespace collscope::traces
