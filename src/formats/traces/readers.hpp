// One reader for each kind of trace. Each gives one rank's calls, whose groups may lack their
// members or even their size. All throw InputError with the place of the mistake.
#pragma once

#include "formats/traces/trace_file.hpp"
#include "formats/traces/traced_rank.hpp"
#include "support/json_file.hpp"

namespace collscope::traces {

/// Tells the kind from the content; nothing if it is of no kind that is read.
std::optional<ParsedTrace> read_trace(TraceFile& file, const WorkloadOptions& options);

ParsedTrace read_nccl_log(TraceFile& file, const WorkloadOptions& options);
/// Of AICB or TraceLens; nothing if it is neither.
std::optional<ParsedTrace> read_call_table(TraceFile& file, const WorkloadOptions& options);
bool is_chakra_trace(std::string_view head);
ParsedTrace read_chakra_trace(TraceFile& file, const WorkloadOptions& options);

/// Reads a JSON object that holds one long array, whose elements it is given one by one.
class JsonTraceReader {
 public:
  virtual ~JsonTraceReader() = default;
  /// Elements are numbered from 1.
  virtual void add(const nlohmann::json& element, Count number) = 0;
  /// Given what the object holds beside the array.
  virtual ParsedTrace finish(const nlohmann::json& rest) = 0;
};

std::unique_ptr<JsonTraceReader> kineto_reader(const fs::path& path,
                                               const WorkloadOptions& options);
std::unique_ptr<JsonTraceReader> execution_trace_reader(const fs::path& path,
                                                        const WorkloadOptions& options);
std::unique_ptr<JsonTraceReader> flight_recorder_reader(const fs::path& path,
                                                        const WorkloadOptions& options);

/// The member, or null. Unlike `value`, it copies nothing.
const nlohmann::json& member_of(const nlohmann::json& object, const char* key);
/// A whole number from 0 to `most`, which may stand in quotes.
Count whole_number(const nlohmann::json& value, Count most = Count{1} << 44U);
/// Of a tensor's sides, or of lists of tensors.
Count elements_in(const nlohmann::json& sides);

}  // namespace collscope::traces
