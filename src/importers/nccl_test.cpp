#include "importers/nccl_test.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "core/units.hpp"
#include "host/environment.hpp"
#include "importers/log_lines.hpp"
#include "results/summary.hpp"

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

// Whether a row could be one of this collective.
bool fits(const NcclTestRow& row, Collective collective, int ranks) {
  const bool has_op = !row.op.empty() && row.op != "none";
  const double expected = bus_factor({.collective = collective, .ranks = ranks});
  const bool is_alltoall = collective == Collective::alltoall;
  return (has_op == reduces(collective) || is_alltoall) &&
         (row.root >= 0) == has_root(collective) &&
         (row.bus_factor == 0 || std::abs(row.bus_factor - expected) < 0.03) &&
         row.is_checked_in_place.value_or(!is_alltoall) != is_alltoall;
}

// Older releases do not print its name, but their columns rule most collectives out.
std::optional<Collective> collective_of(const NcclTest& test, int ranks, const SourceFile& file,
                                        Harvest& harvest) {
  if (!test.program.empty()) return collective_in_name(test.program);
  std::vector<Collective> possible;
  for (const Collective collective : all_collectives) {
    const auto admits = [&](const NcclTestRow& row) { return fits(row, collective, ranks); };
    if (collective < Collective::barrier && std::ranges::all_of(test.rows, admits))
      possible.push_back(collective);
  }
  // On two ranks, an unchecked sendrecv_perf looks like an allreduce.
  const bool is_telling = ranks > 2 || test.rows.back().is_checked_in_place;
  if (possible.size() == 1 && is_telling) return possible.front();
  const std::optional<Collective> told = file.hints.collective
                                             ? file.hints.collective
                                             : collective_in_name(file.path.filename().string());
  if (!told) ask_for(file.path, "which collective was measured", "--collectives");
  if (!possible.empty() && std::ranges::count(possible, *told) == 0) {
    throw InputError(
        fmt::format("{} has a table that cannot be of {}, and may be of {}; give each test's "
                    "output as a path of "
                    "its own, with --collectives",
                    file.path.string(), name_of(*told), name_of(possible.front())));
  }
  if (!file.hints.collective)
    harvest.warn(file.path, fmt::format("taken for {}, by its name", name_of(*told)));
  return told;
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
  const auto note = [&](const char* name, std::int64_t value, std::int64_t usual) {
    if (value > usual) launch.settings.emplace_back(name, std::to_string(value));
  };
  note("communicators", test.communicators, 1);
  note("aggregated", test.aggregated_calls, 1);
  note("graph", test.graph_launches, 0);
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
  const auto ranks = test.hosts.empty() ? file.hints.ranks : std::ssize(test.hosts);
  if (ranks == 0 || ranks > max_ranks) ask_for(file.path, "how many ranks ran", "--ranks");
  const std::optional<Collective> collective =
      collective_of(test, static_cast<int>(ranks), file, harvest);
  if (!collective) {
    return harvest.warn(file.path,
                        fmt::format("left out {}, which is no collective", test.program));
  }
  // Old releases print an error without saying whether it is too large.
  const bool is_all_suspect =
      test.has_failed && std::ranges::none_of(test.rows, [](const NcclTestRow& row) {
        return row.wrong_elements > 0;
      });
  ImportedLaunch launch = launch_of(test, file);
  std::set<std::string> unknown;
  for (const NcclTestRow& row : test.rows) {
    const std::optional<Datatype> datatype = if_known(parse_fixed_width, row.type);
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
