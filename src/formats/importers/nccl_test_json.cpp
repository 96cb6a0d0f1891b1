// The JSON file of nccl-tests (its option -J).
#include "formats/importers/nccl_test.hpp"
#include "formats/parsing/words.hpp"
#include "support/json_file.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::importers {
namespace {

using support::Json;

// The file is written as the test runs, so a job that was killed leaves it open. This keeps what
// was complete: each top-level value, and each element of `results`.
Json parse_what_is_complete(std::string_view text, bool& is_whole) {
  Json kept = Json::object();
  std::string key;
  const auto keep = [&](int depth, Json::parse_event_t event, Json& value) {
    using Event = Json::parse_event_t;
    if (depth > 64) throw InputError("it is nested too deep");
    if (depth == 1 && event == Event::key) key = value;
    if (depth == 2 && event == Event::object_end && key == "results") {
      kept[key].push_back(std::move(value));
      return false;
    }
    const bool is_complete =
        event == Event::object_end || event == Event::array_end || event == Event::value;
    if (depth == 1 && is_complete && key != "results") kept[key] = value;
    return true;
  };
  is_whole = !Json::parse(text, keep, false, true).is_discarded();
  return kept;
}

// Numbers that are not finite are written as text.
double amount_at(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_number() ? std::clamp(found->get<double>(), 0.0, 0x1p40)
                                                     : 0;
}

std::int64_t count_at(const Json& object, const char* key) {
  return static_cast<std::int64_t>(amount_at(object, key));
}

// The file has six decimals.
std::optional<Printed> figure_at(const Json& object, const char* key) {
  if (!object.value(key, Json()).is_number()) return std::nullopt;
  return Printed{amount_at(object, key), 1e-6};
}

// Nothing unless it has every time that it should.
std::optional<NcclTestRow> row_from(const Json& result, NcclTest& test) {
  const Json& root = result.value("root", Json("-1"));
  NcclTestRow row{
      .bytes = count_at(result, "size"),
      .count = count_at(result, "count"),
      .type = result.at("type"),
      .op = result.value("redop", ""),
      .root = static_cast<int>(root.is_string()
                                   ? count_in(support::trim(root.get<std::string>())).value_or(-1)
                                   : count_at(result, "root")),
      .iterations = count_at(result, "actual_iterations")};
  for (const char* placement : {"out_of_place", "in_place"}) {
    const Json half = result.value(placement, Json());
    if (!half.is_object()) continue;
    test.has_host_times = half.contains("cpu_time");
    const std::optional<Printed> time = figure_at(half, test.has_host_times ? "cpu_time" : "time");
    if (!time) return std::nullopt;
    row.halves.push_back({placement[0] == 'i', *time, figure_at(half, "alg_bw"),
                          figure_at(half, "bus_bw"), half.value("nwrong", Json()).is_number(),
                          count_at(half, "nwrong")});
  }
  return row.halves.empty() ? std::nullopt : std::optional(row);
}

NcclTest nccl_test_from(const Json& json, const SourceFile& file, support::Account& account) {
  NcclTest test{.started = json.value("start_time", "")};
  const auto arguments = json.value("args", std::vector<std::string>{});
  const std::string program = arguments.empty() ? "" : arguments.at(0);
  if (contains(program, "_perf")) test.program = fs::path(program).filename();
  test.command = command_in(joined({arguments.begin(), arguments.end()})).value_or(LoggedCommand{});
  if (count_at(json, "nccl_version") > 0) {
    test.nccl_version = nccl_version_text(count_at(json, "nccl_version"));
  }
  for (const std::string entry : json.value("env", Json::array())) {
    test.environment[entry.substr(0, entry.find('='))] = entry.substr(entry.find('=') + 1);
  }
  const Json config = json.value("config", Json::object());
  test.aggregated_calls = count_at(config, "aggregated_iterations");
  test.graph_launches = count_at(config, "graph");
  // An entry stands for a process, with all its GPUs.
  const auto at_least_one = [&](const char* key) {
    return std::clamp<std::int64_t>(count_at(config, key), 1, 64);
  };
  const std::int64_t gpus = at_least_one("ngpus") * at_least_one("nthreads");
  for (const Json& device : config.value("devices", Json::array())) {
    test.communicators = std::max(test.communicators, count_at(device, "group") + 1);
    if (count_at(device, "group") > 0) continue;
    for (std::int64_t gpu = 0; gpu < gpus && std::ssize(test.hosts) <= support::max_ranks; ++gpu) {
      test.hosts[std::ssize(test.hosts)] = support::trim(device.value("hostname", ""));
    }
    test.gpu = support::trim(device.value("device_info", ""));
  }
  test.listed_ranks = std::ssize(test.hosts);
  test.iterations = count_at(config, "iterations");
  for (const Json& result : json.value("results", Json::array())) {
    account.see();
    if (std::optional<NcclTestRow> row = row_from(result, test)) {
      test.rows.push_back(std::move(*row));
    } else {
      account.leave_out("it has no time", file.path.string());
    }
  }
  test.has_failed = count_at(json.value("out_of_bounds", Json::object()), "count") > 0;
  return test;
}

}  // namespace

bool read_nccl_tests_json(const SourceFile& file, ImportResult& imported) {
  const std::size_t start = file.text.find('{');
  if (start == std::string::npos || !contains(file.text, "\"results\"") ||
      !(contains(file.text, "\"nccl_version\"") || contains(file.text, "\"out_of_place\""))) {
    return false;
  }
  NcclTest test;
  bool is_whole = false;
  try {
    const Json json = parse_what_is_complete(std::string_view(file.text).substr(start), is_whole);
    test = nccl_test_from(json, file, imported.account);
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{} is not as nccl-tests writes it: {}; import its printed output",
                                 file.path.string(), error.what()));
  }
  if (!is_whole)
    imported.warn(file.path, "the JSON is truncated or garbled; its complete rows are kept");
  if (auto launch = launch_of(std::move(test), {file, imported}))
    imported.add(std::move(*launch), file);
  return true;
}

}  // namespace collscope::importers
