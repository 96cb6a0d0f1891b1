#include "formats/traces/kineto_event.hpp"

#include <algorithm>
#include <cmath>

#include "formats/parsing/words.hpp"
#include "support/units.hpp"

namespace collscope::traces {

using nlohmann::json;

Span span_of(const json& event) {
  const auto nanoseconds_at = [&](const char* key) {
    const double us = event.at(key);
    if (!(us >= 0 && us < 4e15))
      throw InputError(fmt::format("an event has {} as its {}", us, key));
    return std::llround(static_cast<long double>(us) * 1000);
  };
  return {nanoseconds_at("ts"), nanoseconds_at("ts") + nanoseconds_at("dur")};
}

std::size_t thread_of(const json& event) {
  return std::hash<json>{}(event.at("pid")) * 1000003 ^ std::hash<json>{}(event.at("tid"));
}

std::vector<TorchArgument> profiled_arguments(const json& args) {
  const json& shapes = member_of(args, "Input Dims");
  const json& values = member_of(args, "Concrete Inputs");
  std::vector<TorchArgument> arguments(shapes.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string type = args.at("Input type").at(i);
    if (type == "Scalar" && i < values.size()) {
      const std::string value = values.at(i);
      if (!value.empty() && value.size() < 10 && std::ranges::all_of(value, is_digit))
        arguments[i].number = support::parse_integer(value);
    } else if (type == "TensorList") {
      // The shapes of a long list are not recorded.
      if (!shapes.at(i).empty()) arguments[i].elements = elements_in(shapes.at(i));
    } else if (!type.empty() && !type.starts_with("Scalar")) {
      arguments[i] = {elements_in(shapes.at(i)), type};
    }
  }
  return arguments;
}

std::string symmetric_operation(std::string_view name) {
  name = name.substr(0, name.find('<'));
  if (contains(name, "cross_device_reduce")) return "all_reduce";
  const bool is_known =
      contains(name, "multimem_") || contains(name, "one_shot_") || contains(name, "two_shot_");
  return is_known && !contains(name, "triton") && traced_collective(name) ? std::string(name) : "";
}

void take_profiled_parameters(const json& args, TorchEvent& event) {
  const auto number = [&](const char* key, Count most = Count{1} << 44U) {
    return args.contains(key) ? std::optional(whole_number(args[key], most)) : std::nullopt;
  };
  event.operation = args["Collective name"];
  if (event.operation == "wait") return;
  event.external_id = number("External id", Count{1} << 62U).value_or(-1);
  event.input = number("In msg nelems");
  event.output = number("Out msg nelems");
  event.type = args.value("dtype", "");
  event.group = args.value("Process Group Name", "");
  event.group_size = static_cast<int>(number("Group size", support::max_ranks).value_or(0));
}

}  // namespace collscope::traces
