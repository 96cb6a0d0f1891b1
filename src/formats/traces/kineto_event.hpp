// The parts of one event of a PyTorch profiler trace.
#pragma once

#include "formats/traces/torch_calls.hpp"

namespace collscope::traces {

Span span_of(const nlohmann::json& event);
std::size_t thread_of(const nlohmann::json& event);

/// From an event's `args`, as far as `record_shapes` has put them there.
std::vector<TorchArgument> profiled_arguments(const nlohmann::json& args);
/// From the `args` that hold a "Collective name".
void take_profiled_parameters(const nlohmann::json& args, TorchEvent& event);

/// The operation of a kernel that works on symmetric memory, PyTorch's or vLLM's; otherwise empty.
std::string symmetric_operation(std::string_view name);

}  // namespace collscope::traces
