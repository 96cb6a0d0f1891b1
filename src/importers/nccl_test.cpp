#include "importers/nccl_test.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/text.hpp"
#include "core/units.hpp"
#include "host/environment.hpp"
#include "importers/log_lines.hpp"

namespace collscope {
namespace {

// `all_reduce_perf_8gpu.log`. Of the names that it holds, the longest is meant.
std::optional<Collective> collective_in_name(const std::string& text) {
  const auto letters = [](std::string name) {
    std::erase_if(name, [](char c) { return c == '_' || c == '-'; });
    return to_lower(name);
  };
  const std::string name = letters(text);
  if (contains(name, "broadcast")) return Collective::bcast;
  std::optional<Collective> found;
  for (const Collective known : all_collectives) {
    if (!contains(name, letters(std::string(name_of(known))))) continue;
    if (!found || name_of(known).size() > name_of(*found).size()) found = known;
  }
  return found;
}

// On more than two ranks, only allreduce has a bus bandwidth above its algorithm bandwidth.
bool must_be_allreduce(const NcclTest& test) {
  return std::ranges::any_of(test.rows,
                             [](const NcclTestRow& row) { return row.bus_factor > 1.2; });
}

std::optional<Collective> collective_of(const NcclTest& test, const SourceFile& file) {
  if (!test.program.empty()) return collective_in_name(test.program);
  if (must_be_allreduce(test)) return Collective::allreduce;
  if (file.hints.collective) return file.hints.collective;
  const std::optional<Collective> named = collective_in_name(file.path.filename().string());
  if (!named) ask_for(file.path, "which collective was measured", "--collectives");
  return named;
}

ImportedLaunch launch_of(const NcclTest& test, const SourceFile& file) {
  ImportedLaunch launch{
      .file = file.path,
      .provenance = {test.version.empty() ? "nccl-tests" : "nccl-tests " + test.version,
                     test.has_host_times ? "host's mean time to enqueue a call"
                                         : "mean of back-to-back calls"},
      .library = test.nccl_version.empty() ? "" : "NCCL " + test.nccl_version,
      .started = test.started,
      .gpu = test.gpu};
  if (launch.library.empty() && file.hints.library.empty()) launch.library = "NCCL";
  for (const auto& [rank, host] : test.hosts) launch.hosts.push_back(host);
  for (const auto& [name, value] : test.environment) {
    if (!is_recordable(name)) continue;
    launch.environment[name] = value;
    if (name == "NCCL_ALGO" || name == "NCCL_PROTO") {
      launch.settings.emplace_back(name, value);
    } else if (name.starts_with("NCCL_") && !name.starts_with("NCCL_DEBUG")) {
      launch.distinctions.emplace_back(name, value);
    }
  }
  if (test.communicators > 1) {
    launch.settings.emplace_back("communicators", std::to_string(test.communicators));
  }
  if (!test.gpu.empty()) launch.distinctions.emplace_back("gpu", test.gpu);
  return launch;
}

}  // namespace

// Releases before 2.9 gave the minor number one digit.
std::string nccl_version_text(std::int64_t code) {
  const std::int64_t major = code < 10000 ? 1000 : 10000;
  return fmt::format("{}.{}.{}", code / major, code % major / 100, code % 100);
}

void add_nccl_test(const NcclTest& test, const SourceFile& file, Harvest& harvest) {
  if (test.rows.empty()) return;
  const std::optional<Collective> collective = collective_of(test, file);
  if (!collective) {
    return harvest.warn(file.path,
                        fmt::format("left out {}, which is no collective", test.program));
  }
  const auto ranks = test.hosts.empty() ? file.hints.ranks : std::ssize(test.hosts);
  if (ranks == 0 || ranks > max_ranks) ask_for(file.path, "how many ranks ran", "--ranks");
  // Old releases print an error without saying whether it is too large.
  const bool is_all_suspect =
      test.has_failed && std::ranges::none_of(test.rows, [](const NcclTestRow& row) {
        return row.wrong_elements > 0;
      });
  ImportedLaunch launch = launch_of(test, file);
  std::set<std::string> unknown;
  for (const NcclTestRow& row : test.rows) {
    const std::optional<Datatype> datatype = if_known(parse_datatype, row.type);
    const std::optional<Op> op =
        reduces(*collective) && !row.op.empty() ? if_known(parse_op, row.op) : Op::sum;
    if (!datatype || !op) {
      unknown.insert(datatype ? row.op : row.type);
      continue;
    }
    const Call call{.collective = *collective,
                    .ranks = static_cast<int>(ranks),
                    .datatype = *datatype,
                    .op = *op,
                    .root = row.root,
                    .in_place = row.in_place,
                    .memory = Memory::device};
    const std::string fault =
        is_all_suspect ? "nccl-tests found values out of bounds, and does not say in which row"
        : row.wrong_elements > 0 ? "nccl-tests found " + plural(row.wrong_elements, "wrong element")
                                 : "";
    launch.times.push_back({call_with_size(call, row.bytes), file.hints.algorithm,
                            fault.empty() ? Status::ok : Status::wrong, fault, row.time_ns,
                            row.iterations});
  }
  if (!unknown.empty()) {
    harvest.warn(file.path, fmt::format("left out the rows of {}, which collscope does not know",
                                        fmt::join(unknown, ", ")));
  }
  harvest.add(std::move(launch), file.hints);
}

}  // namespace collscope
