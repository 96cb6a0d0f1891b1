// PyTorch records one call up to three times, each within the last: the operator
// (`c10d::allreduce_`), its parameters (`record_param_comms`) and the library's call
// (`nccl:all_reduce`). Each knows a part. This joins them, for profiler and execution traces alike.
#pragma once

#include "formats/traces/readers.hpp"

namespace collscope::traces {

/// In the order in which they nest.
enum class TorchLayer : std::uint8_t { symmetric_memory, c10d, parameters, library };

struct TorchArgument {
  /// Nothing unless it is a tensor, or a list of them, whose shape was recorded.
  std::optional<Count> elements{};
  std::string type{};
  /// For an integer that is not negative.
  std::optional<Count> number{};
};

struct TorchEvent {
  TorchLayer layer = TorchLayer::library;
  std::string library{};
  /// Empty for parameters that were not recorded.
  std::string operation{};
  /// The elements that the rank gives and gets, and their type.
  std::optional<Count> input{};
  std::optional<Count> output{};
  std::string type{};
  std::optional<int> root{};
  std::string group{};
  int group_size = 0;
  /// Its number in the file.
  Count place = 0;
  /// The position of the nearest such event around it, which comes before it; otherwise -1.
  int parent = -1;
  Span span{};
  std::size_t thread = 0;
  /// The profiler gives a kernel that of the event which launched it.
  Count external_id = -1;

  /// Nothing unless the name is that of a layer.
  static std::optional<TorchEvent> named(std::string_view name);
  void take_arguments(const std::vector<TorchArgument>& arguments);
  /// Takes what it lacks from another record of the same call.
  void complete_from(const TorchEvent& other);
  /// Whether the library's call lasts as long as the communication does.
  bool runs_on_host() const { return library == "gloo" || library == "mpi"; }
};

struct TorchCall {
  TorchEvent description;
  /// How many events and kernels record it.
  Count records = 0;
  std::optional<Span> kernels{};
};

struct TorchCalls {
  std::deque<TorchCall> calls{};
  /// For each event, the position of its call or -1.
  std::vector<int> call_of{};
};

/// The events are in the order of their starts. Those of no call are left out in `rank`.
TorchCalls join_torch_events(const std::deque<TorchEvent>& events, TracedRank& rank);

inline constexpr std::string_view process_groups_node = "## process_group:init ##";

inline constexpr const char* assumed_datatype_note =
    "Calls that name no datatype are taken to be of float32";

/// `float`, from `GenericList[Tensor(float)]`; empty if the text names no tensor.
std::string tensor_type_in(std::string_view types);

/// The process groups that a rank is in.
class TorchGroups {
 public:
  /// From a profiler trace's `pg_config`.
  void read_config(const nlohmann::json& config, TracedRank& rank);
  /// From the argument of `process_groups_node`. One that PyTorch has cut short is skipped.
  void read(std::string_view text, TracedRank& rank);
  /// Gives a call that names no group the only one that it can have used, or else the only size.
  void identify(TracedCall& call, const std::string& library, TracedRank& rank) const;

 private:
  struct Group {
    int size;
    std::string backends;
  };
  std::map<std::string, Group> groups_;
};

/// Adds the call to `rank`, or leaves it out there.
void add_torch_call(const TorchCall& call, std::optional<Span> span, const TorchGroups& groups,
                    TracedRank& rank);

/// For what looks like communication and has the name of no layer.
void leave_out_label(std::string_view name, Count place, TracedRank& rank);

}  // namespace collscope::traces
