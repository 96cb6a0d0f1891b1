#include "formats/importers/nccl_test.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "host/environment.hpp"
#include "results/source_names.hpp"
#include "support/text.hpp"

namespace collscope::importers {
namespace {

ImportedLaunch launch_without_times(const NcclTest& test, int ranks, const SourceFile& file) {
  const bool is_rccl =
      test.is_rccl || support::glob_matches("*@(AMD|Instinct|Radeon|gfx)*", test.gpu, true);
  const auto versioned = [](const std::string& name, const std::string& version) {
    return version.empty() ? name : name + " " + version;
  };
  ImportedLaunch launch{
      .file = file.path,
      .provenance = {versioned(is_rccl ? "rccl-tests" : "nccl-tests", test.version),
                     test.has_host_times ? "host's mean time to enqueue a call"
                                         : results::nccl_tests_statistic},
      .nodes = test.nodes,
      .started = test.started,
      .gpu = test.gpu};
  if (!test.nccl_version.empty() || file.hints.library.empty())
    launch.library = versioned(is_rccl ? "RCCL" : "NCCL", test.nccl_version);
  if (std::ssize(test.hosts) == ranks) {
    for (const auto& [rank, host] : test.hosts) launch.hosts.push_back(host);
  }
  for (const auto& [name, value] : test.environment) {
    if (host::is_recordable(name)) launch.environment[name] = value;
  }
  launch.distinguish("network", test.network);
  const auto note = [&](const char* name, std::int64_t value, std::int64_t usual) {
    if (value > usual) launch.settings.emplace_back(name, std::to_string(value));
  };
  note("communicators", test.communicators, 1);
  note("aggregated", test.aggregated_calls, 1);
  note("graph", test.graph_launches, 0);
  note("blocking", test.is_blocking ? 1 : 0, 0);
  launch.distinguish("gpu", test.gpu);
  launch.distinguish(
      "options", test.command.given({"-a", "--average", "-R", "--local_register", "-x",
                                     "--cta_policy", "-D", "--device_implementation", "-V",
                                     "--device_cta_count", "-u", "--unalign", "-y", "--stream_null",
                                     "-Y", "--memory_type", "-F", "--cache_flush", "-E"}));
  return launch;
}

void add_times(const NcclTestRow& row, const NcclTest& test, Call call, bool is_suspect,
               const Hints& hints, ImportedLaunch& launch) {
  for (const NcclTestRow::Half& half : row.halves) {
    call.in_place = half.in_place;
    const std::string fault =
        is_suspect ? "nccl-tests found values out of bounds, and does not say in which row"
        : half.wrong_elements > 0
            ? "nccl-tests found " + support::plural(half.wrong_elements, "wrong element")
            : "";
    ImportedTime& time = launch.times.emplace_back(ImportedTime{
        call_with_size(call, row.bytes),
        hints.algorithm,
        fault.empty() ? Status::ok : Status::wrong,
        fault,
        {half.time_us.value * 1e3, row.iterations > 0 ? row.iterations : test.iterations}});
    if (half.p99_us) time.reported.percentiles_ns[99] = *half.p99_us * 1e3;
    time.rows = &half == &row.halves.front() ? 1 : 0;
  }
}

}  // namespace

// Releases before 2.9 gave the minor number one digit.
std::string nccl_version_text(std::int64_t code) {
  const std::int64_t major = code < 10000 ? 1000 : 10000;
  return fmt::format("{}.{}.{}", code / major, code % major / 100, code % 100);
}

std::optional<ImportedLaunch> launch_of(NcclTest test, const TableSite& site) {
  const auto leave_out = [&](const NcclTestRow& row, std::string_view reason) {
    site.imported.account.leave_out(reason, place_in(site.file.path, row.line));
  };
  // The host's time is not the one behind the bandwidths, and alltoallv's size is one rank's.
  const bool is_checkable =
      !test.has_host_times &&
      !contains(support::to_lower(test.program + test.command.program), "alltoallv");
  std::erase_if(test.rows, [&](const NcclTestRow& row) {
    if (!is_checkable || has_consistent_bandwidth(row)) return false;
    leave_out(row, "its bandwidth does not agree with its size and time");
    return true;
  });
  if (test.rows.empty()) return std::nullopt;
  const std::variant<Call, std::string> identity = identify(test, site);
  if (const auto* reason = std::get_if<std::string>(&identity)) {
    site.leave_out_rows(*reason, std::ssize(test.rows));
    return std::nullopt;
  }
  Call call = std::get<Call>(identity);
  // Old releases print an error without saying whether it is too large.
  const bool is_all_suspect =
      test.has_failed && std::ranges::none_of(test.rows, [](auto& row) {
        return std::ranges::any_of(row.halves, [](auto& half) { return half.wrong_elements > 0; });
      });
  ImportedLaunch launch = launch_without_times(test, call.ranks, site.file);
  for (const NcclTestRow& row : test.rows) {
    const std::optional<Datatype> datatype = if_known(parse_fixed_width, row.type);
    const std::optional<Op> op =
        reduces(call.collective) && !row.op.empty() ? if_known(parse_op, row.op) : Op::sum;
    if (!datatype || !op) {
      leave_out(row, fmt::format("collscope does not know \"{}\"", datatype ? row.op : row.type));
      continue;
    }
    call.datatype = *datatype;
    call.op = *op;
    call.root = row.root;
    add_times(row, test, call, is_all_suspect, site.file.hints, launch);
  }
  return launch;
}

}  // namespace collscope::importers
