// Chakra's traces: protobuf messages, each after its length. The first is `GlobalMetadata`, and the
// others are `Node`s. The field numbers are those of et_def.proto in mlcommons/chakra.
#include <algorithm>
#include <array>
#include <utility>

#include "formats/traces/torch_calls.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

#ifdef COLLSCOPE_HAS_PROTOZERO
#include <protozero/pbf_reader.hpp>
#endif

namespace collscope::traces {

// The metadata is empty, or starts with its version or with an attribute. Each of these has control
// characters where no text has them.
bool is_chakra_trace(std::string_view head) {
  const std::size_t at = !head.empty() && static_cast<unsigned char>(head[0]) >= 0x80 ? 2 : 1;
  if (head.size() < at + 4) return false;
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(head[i]); };
  if (head[0] == 0) return head[2] == 0x08 || head[2] == 0x12 || head[3] == 0x08;
  if (byte(at + 1) + 2U > byte(0) && at == 1) return false;
  if (head[at] == 0x12) return head[at + 2] == 0x0a;
  return head[at] == 0x0a && byte(at + 1) < '\t' && head[at + 2] >= '0' && head[at + 2] <= '9' &&
         head[at + 3] == '.';
}

#ifdef COLLSCOPE_HAS_PROTOZERO

namespace {

struct ChakraNode {
  enum Type : std::uint8_t { computation = 4, send = 5, receive = 6, collective = 7 };

  std::string name{};
  std::uint64_t type = 0;
  std::uint64_t duration_us = 0;
  std::string input_values{};
  std::string input_types{};
  std::map<std::string, Count> numbers{};
  std::string group{};

  std::optional<Count> number(const char* key) const {
    return numbers.contains(key) ? std::optional(numbers.at(key)) : std::nullopt;
  }
};

constexpr std::uint32_t varint_field(std::uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::varint);
}
constexpr std::uint32_t bytes_field(std::uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::length_delimited);
}

void read_attribute(protozero::pbf_reader fields, ChakraNode& node) {
  std::string name;
  std::string text;
  std::optional<Count> number;
  while (fields.next()) {
    switch (fields.tag_and_type()) {
      case bytes_field(1):
        name = fields.get_string();
        break;
      case bytes_field(29):
        text = fields.get_string();
        break;
      // These are the signed and unsigned integers, and bool.
      case varint_field(7):
      case varint_field(9):
      case varint_field(11):
      case varint_field(13):
      case varint_field(27):
        number = fields.get_int64();
        break;
      default:
        fields.skip();
    }
  }
  if (name == "pg_name") node.group = number ? std::to_string(*number) : text;
  if (number) node.numbers[name] = *number;
}

void read_inputs(protozero::pbf_reader fields, ChakraNode& node) {
  while (fields.next()) {
    if (fields.tag_and_type() == bytes_field(1)) {
      node.input_values = fields.get_string();
    } else if (fields.tag_and_type() == bytes_field(3)) {
      node.input_types = fields.get_string();
    } else {
      fields.skip();
    }
  }
}

ChakraNode read_node(const std::string& message) {
  ChakraNode node;
  for (protozero::pbf_reader fields(message); fields.next();) {
    const std::uint32_t field = fields.tag_and_type();
    if (field == bytes_field(2)) {
      node.name = fields.get_string();
    } else if (field == varint_field(3)) {
      node.type = fields.get_uint64();
    } else if (field == varint_field(7)) {
      node.duration_us = fields.get_uint64();
    } else if (field == bytes_field(8)) {
      read_inputs(fields.get_message(), node);
    } else if (field == bytes_field(10)) {
      read_attribute(fields.get_message(), node);
    } else {
      fields.skip();
    }
  }
  if (node.duration_us > std::uint64_t{1} << 40U) throw InputError("its duration is over 12 days");
  return node;
}

// False at the end of the file.
bool next_message(std::istream& in, std::string& message) {
  constexpr std::uint64_t longest_bytes = 64 << 20;
  message.clear();
  for (char byte = 0; message.size() < 10 && in.get(byte);) {
    message += byte;
    if (static_cast<unsigned char>(byte) < 0x80) break;
  }
  if (message.empty()) return false;
  const char* start = message.data();
  const std::uint64_t bytes = protozero::decode_varint(&start, start + message.size());
  if (bytes > longest_bytes) throw InputError("it is damaged, or over the limit of 64 MiB");
  message.resize(bytes);
  if (!in.read(message.data(), static_cast<std::streamsize>(bytes)))
    throw InputError("the trace is cut short; copy it again");
  return true;
}

class ChakraReader {
 public:
  ChakraReader(const fs::path& path, const WorkloadOptions& options)
      : rank_(path, options, "chakra", "communication node", "node") {}

  void add(const ChakraNode& node, Count number) {
    const bool is_call = node.type >= ChakraNode::send && node.type <= ChakraNode::collective;
    const bool is_seen = is_call || node.number("comm_size") || looks_like_communication(node.name);
    if (is_seen) rank_.trace.account.see();
    if (node.name == process_groups_node && node.input_values.size() > 4) {
      // Python has printed a list of one string.
      groups_.read(std::string_view(node.input_values).substr(2, node.input_values.size() - 4),
                   rank_);
    }
    const bool is_on_host = node.number("is_cpu_op") == 1;
    if (is_call && is_on_host && !node.number("comm_size")) {
      rank_.leave_out("the processor's side of a call has no comm_size", {number});
    } else if (is_call) {
      add_call(node, number);
    } else if (is_seen) {
      leave_out_label(node.name, number, rank_);
    } else if (node.type == ChakraNode::computation && !is_on_host) {
      gap_ns_ = std::min(gap_ns_ + static_cast<Count>(node.duration_us) * 1000, Count{1} << 56U);
    }
  }

  ParsedTrace finish() {
    Count unplaced_ns = 0;  // the computation before calls that were left out
    for (auto& [call, number] : calls_) {
      groups_.identify(call, "", rank_);
      const std::size_t before = rank_.trace.events.size();
      call.event.gap_ns = std::min(call.event.gap_ns + unplaced_ns, Count{1} << 56U);
      rank_.add(call, {number});
      unplaced_ns = rank_.trace.events.size() == before ? call.event.gap_ns : 0;
    }
    rank_.trace.section.tail_ns = std::min(gap_ns_ + unplaced_ns, Count{1} << 56U);
    rank_.note("Chakra's nodes run in the order of the file, and none overlaps another");

    return rank_.finish();
  }

 private:
  void add_call(const ChakraNode& node, Count number) {
    constexpr std::array operations{"allreduce",      "reduce",    "allgather", "gather",
                                    "scatter",        "broadcast", "alltoall",  "reduce_scatter",
                                    "reduce_scatter", "barrier"};
    const Count kind = node.number("comm_type").value_or(-1);
    if (node.type == ChakraNode::collective && (kind < 0 || kind >= std::ssize(operations)))
      return rank_.leave_out("its comm_type is missing or unknown", {number});
    TracedCall call{node.type == ChakraNode::send      ? "send"
                    : node.type == ChakraNode::receive ? "recv"
                                                       : operations.at(kind),
                    node.group};
    // comm_size counts the rank's input, which for a scatter is the whole vector.
    if (const std::optional<Count> bytes = node.number("comm_size")) {
      call.set_bytes(bounded_product(*bytes, 1), std::nullopt);
      if (call.operation == "scatter") call.whole_bytes = bytes;
    }
    const std::optional<Datatype> datatype = traced_datatype(tensor_type_in(node.input_types));
    if (!datatype) rank_.note(assumed_datatype_note);
    call.event = {.datatype = datatype.value_or(Datatype::float32),
                  .gap_ns = std::exchange(gap_ns_, 0),
                  .time_ns = static_cast<Count>(node.duration_us) * 1000};
    calls_.emplace_back(std::move(call), number);
  }

  TracedRank rank_;
  TorchGroups groups_;
  /// They wait for the groups, which may follow them in the file.
  std::deque<std::pair<TracedCall, Count>> calls_;
  /// The computation since the last call.
  Count gap_ns_ = 0;
};

}  // namespace

ParsedTrace read_chakra_trace(TraceFile& file, const WorkloadOptions& options) {
  ChakraReader reader(file.path(), options);
  Count number = 0;
  try {
    for (std::string message; next_message(file.stream(), message); ++number) {
      if (number > 0) reader.add(read_node(message), number);
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("node {}: {}", number, error.what()));
  } catch (const protozero::exception& error) {
    throw InputError(fmt::format("node {}: the trace is cut short or damaged ({}); copy it again",
                                 number, error.what()));
  }
  return reader.finish();
}

#else

ParsedTrace read_chakra_trace(TraceFile& /*file*/, const WorkloadOptions& /*options*/) {
  throw InputError(
      "this is a Chakra trace, and this collscope was built without protozero; build it with "
      "protozero, or give PyTorch's execution trace");
}

#endif

}  // namespace collscope::traces
