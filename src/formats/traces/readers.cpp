#include "formats/traces/readers.hpp"

#include <algorithm>

#include "formats/parsing/words.hpp"
#include "formats/traces/pickle.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::traces {
namespace {

using nlohmann::json;

// The key of its long array tells the kind of a JSON trace.
std::unique_ptr<JsonTraceReader> reader_of_array(const std::string& key, const fs::path& path,
                                                 const WorkloadOptions& options) {
  if (key == "traceEvents") return kineto_reader(path, options);
  if (key == "nodes") return execution_trace_reader(path, options);
  if (key == "entries") return flight_recorder_reader(path, options);
  if (key == "workload_graph")
    throw InputError("Chakra's JSON form for simulators is not read; give the .et file instead");
  return nullptr;
}

void add_element(JsonTraceReader& reader, const json& element, Count number,
                 const std::string& array) {
  try {
    reader.add(element, number);
  } catch (const InputError& error) {
    throw InputError(fmt::format("element {} of {}: {}", number, array, error.what()));
  } catch (const json::exception& error) {
    throw InputError(fmt::format("element {} of {}: {}", number, array, support::cause_of(error)));
  }
}

// Each element is dropped once it is read, and so is all else that may be long.
std::optional<ParsedTrace> read_json_trace(TraceFile& file, const WorkloadOptions& options) {
  using Step = json::parse_event_t;
  std::unique_ptr<JsonTraceReader> reader;
  std::string member;
  std::string array;
  Count number = 0;
  const auto keep = [&](int depth, Step event, json& parsed) {
    if (depth > 64) throw InputError("it nests more than 64 deep, the limit");
    if (depth == 1 && event == Step::key) member = parsed;
    if (depth == 1 && event == Step::array_start && !reader) {
      reader = reader_of_array(member, file.path(), options);
      if (reader) array = member;
    }
    if (depth != 2 || member == "distributedInfo" || member == "pg_config") return true;
    if (event == Step::object_end && reader && member == array)
      add_element(*reader, parsed, ++number, member);
    return event == Step::object_start;
  };
  const json rest = json::parse(file.stream(), keep);
  return reader ? std::optional(reader->finish(rest)) : std::nullopt;
}

std::optional<ParsedTrace> read_pickled_trace(TraceFile& file, const WorkloadOptions& options) {
  // The call stacks are most of a dump, and no reader needs them.
  const json dump = parse_pickle(file.rest("a pickle"), "frames");
  if (!member_of(dump, "entries").is_array()) return std::nullopt;
  const std::unique_ptr<JsonTraceReader> reader = flight_recorder_reader(file.path(), options);
  Count number = 0;
  for (const json& entry : dump["entries"]) add_element(*reader, entry, ++number, "entries");
  return reader->finish(dump);
}

}  // namespace

std::optional<ParsedTrace> read_trace(TraceFile& file, const WorkloadOptions& options) try {
  const std::string_view head = file.head();
  if (is_pickle(head)) return read_pickled_trace(file, options);
  if (is_chakra_trace(head)) return read_chakra_trace(file, options);
  const bool is_log = contains(head, "CCL INFO") || contains(head, "opCount");
  // A log collector may wrap each of NCCL's lines in JSON.
  if (support::trim(head).starts_with('{') && (!is_log || contains(head, "\"traceEvents\"")))
    return read_json_trace(file, options);
  if (std::optional<ParsedTrace> table = read_call_table(file, options)) return table;
  // Much other output may come before NCCL's first line.
  if (!is_log && (head.size() < 500'000 || head.find('\0') != std::string::npos))
    return std::nullopt;
  ParsedTrace log = read_nccl_log(file, options);
  if (!is_log && log.account.used() + log.account.left_out() == 0) return std::nullopt;
  return log;
} catch (const json::exception& error) {
  throw InputError(fmt::format("its JSON is cut short or damaged ({}); export it again",
                               support::cause_of(error)));
}

const json& member_of(const json& object, const char* key) {
  static const json none;
  const auto found = object.find(key);
  return found == object.end() ? none : *found;
}

Count whole_number(const json& value, Count most) {
  const Count number =
      value.is_string() ? support::parse_integer(value.get<std::string>()) : value.get<Count>();
  support::require_within(number, 0, most);
  return number;
}

Count elements_in(const json& sides) {
  const bool is_list = sides.is_array() && !sides.empty() && sides[0].is_array();
  Count elements = is_list ? 0 : 1;
  for (const json& it : sides) {
    elements = is_list ? bounded_product(elements + elements_in(it), 1)
                       : bounded_product(elements, whole_number(it));
  }
  return elements;
}

}  // namespace collscope::traces
