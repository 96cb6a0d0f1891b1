// The dump of PyTorch's flight recorder: a ring of one rank's last calls, pickled or as JSON.
#include <algorithm>
#include <cmath>

#include "formats/parsing/words.hpp"
#include "formats/traces/readers.hpp"

namespace collscope::traces {
namespace {

using nlohmann::json;

struct RecordedTensors {
  /// Nothing where there are no tensors, or their type is unknown.
  std::optional<Count> bytes{};
  std::optional<Count> first_bytes{};
  std::optional<Datatype> datatype{};
};

RecordedTensors recorded_tensors(const json& shapes, const json& types) {
  RecordedTensors all;
  if (shapes.size() != types.size()) return all;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const std::optional<Datatype> datatype = traced_datatype(types.at(i).get<std::string>());
    if (!datatype) return {};
    const Count bytes = bounded_product(elements_in(shapes.at(i)), size_bytes(*datatype));
    all = {bounded_product(all.bytes.value_or(0) + bytes, 1), all.first_bytes.value_or(bytes),
           datatype};
  }
  return all;
}

TracedCall recorded_call(const json& entry, std::string_view operation) {
  const json& group = member_of(entry, "process_group");
  TracedCall call{std::string(operation),
                  group.is_array() ? group.at(0).get<std::string>() : entry.at("pg_id").dump()};
  const RecordedTensors input =
      recorded_tensors(member_of(entry, "input_sizes"), member_of(entry, "input_dtypes"));
  const RecordedTensors output =
      recorded_tensors(member_of(entry, "output_sizes"), member_of(entry, "output_dtypes"));
  // Libraries differ in which side of a scatter they call its input, and Gloo stacks the root's
  // blocks. The smaller of the two sides' first tensors is always one block.
  if (traced_collective(operation) == Collective::scatter) {
    const auto [smaller, larger] = std::minmax(input.first_bytes, output.first_bytes);
    call.block_bytes = smaller > 0 ? smaller : larger;
  } else {
    call.set_bytes(
        traced_message(operation) == "receive" && !input.bytes ? output.bytes : input.bytes,
        output.bytes);
  }
  call.event.datatype = input.datatype.value_or(output.datatype.value_or(Datatype::uint8));
  if (const json& ms = member_of(entry, "duration_ms"); ms.is_number() && ms > 0 && ms < 1e9)
    call.event.time_ns = std::llround(ms.get<double>() * 1e6);
  call.sequence = whole_number(entry.at(entry.contains("seq_id") ? "seq_id" : "collective_seq_id"));
  return call;
}

class FlightRecorderReader : public JsonTraceReader {
 public:
  FlightRecorderReader(const fs::path& path, const WorkloadOptions& options)
      : rank_(path, options, "flight_recorder", "record", "record") {}

  void add(const json& entry, Count number) override {
    const json& name = member_of(entry, "profiling_name");
    if (!name.is_string() && !entry.contains("record_id")) return;
    rank_.trace.account.see();
    if (entry.contains("record_id") && whole_number(entry["record_id"]) >= number) has_gaps_ = true;
    if (!name.is_string()) return rank_.leave_out("there is no profiling_name", {number});
    const std::string& text = name.get_ref<const std::string&>();
    const std::string operation = text.substr(text.find(':') + 1);
    if (is_one_of(operation, {"coalesced", "ALLGATHER_coalesced", "REDUCE_SCATTER_coalesced"}))
      return rank_.leave_out("the end of a batch is no call of its own", {number});
    calls_.emplace_back(recorded_call(entry, operation), number);
  }

  ParsedTrace finish(const json& rest) override {
    std::map<std::string, int> sizes;
    for (const auto& [name, group] : member_of(rest, "pg_config").items()) {
      // Gloo files every group under the empty name, so that entry is only the last one made.
      if (name.empty() || !group.contains("ranks")) continue;
      const json& ranks = group["ranks"];
      std::vector<int> members = traced_members(
          ranks.is_string() ? ranks.get<std::string>() : support::to_text(support::Json(ranks)));
      sizes[name] = static_cast<int>(members.size());
      if (member_of(group, "desc") == "default_pg") rank_.trace.header.ranks = sizes[name];
      rank_.set_members(name, std::move(members));
    }
    for (auto& [call, number] : calls_) {
      call.group_size = sizes[call.group];
      rank_.add(call, {number});
    }
    rank_.note("A flight recorder's dump has no computation, roots or operators");
    if (has_gaps_) {
      rank_.note(
          "Earlier calls are missing: the recorder's ring has wrapped (see TORCH_FR_BUFFER_SIZE), "
          "or only unfinished calls were dumped");
    }
    return rank_.finish();
  }

 private:
  TracedRank rank_;
  /// They wait for the groups' sizes, which may follow them in the file.
  std::deque<std::pair<TracedCall, Count>> calls_;
  bool has_gaps_ = false;
};

}  // namespace

std::unique_ptr<JsonTraceReader> flight_recorder_reader(const fs::path& path,
                                                        const WorkloadOptions& options) {
  return std::make_unique<FlightRecorderReader>(path, options);
}

}  // namespace collscope::traces
