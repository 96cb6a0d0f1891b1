#include "results/sample_export.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "results/launch_log.hpp"
#include "results/table.hpp"
#include "support/text.hpp"

namespace collscope::results {
namespace {

void export_record(const Case& which, int launch, const Record& record,
                   const std::vector<std::int64_t>& samples_ns, std::ostream& out) {
  std::string label = csv_line(
      {std::int64_t{record.case_id}, std::string(name_of(which.call.collective)), which.algorithm,
       std::int64_t{which.call.ranks}, which.call.bytes(), std::int64_t{launch}});
  label.pop_back();
  auto sample = samples_ns.begin();
  for (const SampleBlock& block : record.outcome.blocks) {
    for (std::int64_t i = 0; i < block.warm_up + block.timed; ++i) {
      const bool is_late =
          std::ranges::binary_search(record.outcome.late, sample - samples_ns.begin());
      const double time_ns = static_cast<double>(*sample++) / record.outcome.calls_per_sample;
      const char* flag = i < block.warm_up                   ? "warm_up"
                         : is_late                           ? "late"
                         : time_ns > record.outlier_fence_ns ? "outlier"
                                                             : "";
      out << fmt::format("{},{},{},{}\n", label, block.start_ns, time_ns, flag);
    }
  }
}

std::string damage_warning(const LaunchDirectory& launch, int cases) {
  return fmt::format(
      "{} is damaged; the samples of {} are left out, and the index still has their medians",
      launch.samples().string(), support::plural(cases, "case"));
}

}  // namespace

std::vector<std::string> export_samples(const RunDirectory& run, std::ostream& out) {
  const std::vector<Case> cases = run.read_manifest().cases;
  out << "case,collective,algorithm,ranks,bytes,launch,block_start_ns,time_ns,flag\n";
  std::vector<std::string> warnings;
  std::set<std::pair<int, int>> counted;
  for (const LaunchDirectory& launch : run.launches()) {
    LaunchReader reader(launch);
    reader.read_more();
    const std::optional<LaunchHeader>& header = reader.header();
    if (!header) continue;
    int damaged = 0;
    for (const Record& record : reader.records()) {
      if (record.outcome.status != Status::ok) continue;
      if (record.case_id < 0 || record.case_id >= std::ssize(cases)) continue;
      if (!counted.emplace(record.case_id, header->round).second) continue;
      if (const auto samples_ns = read_samples(launch, record)) {
        export_record(cases[record.case_id], launch.number(), record, *samples_ns, out);
      } else {
        ++damaged;
      }
    }
    if (damaged > 0) warnings.push_back(damage_warning(launch, damaged));
  }
  return warnings;
}

std::vector<std::string> check_samples(const RunDirectory& run, const History& history) {
  std::int64_t allowance = std::int64_t{1} << 24;
  std::map<int, std::int64_t> stored;
  for (const LaunchDirectory& launch : run.launches()) {
    std::error_code missing;
    const std::uintmax_t bytes = fs::file_size(launch.samples(), missing);
    stored[launch.number()] = missing ? 0 : static_cast<std::int64_t>(bytes / sizeof(std::int64_t));
  }
  std::map<int, int> damaged;
  for (const CaseHistory& known : history.cases) {
    for (const auto& [round, record] : known.rounds) {
      allowance -= record.stored_samples;
      const bool is_sound =
          allowance >= 0 ? read_samples(run.launch(record.launch), record).has_value()
                         : record.offset_bytes / 8 + record.stored_samples <= stored[record.launch];
      if (!is_sound) ++damaged[record.launch];
    }
  }
  std::vector<std::string> warnings;
  warnings.reserve(damaged.size());
  for (const auto& [launch, cases] : damaged) {
    warnings.push_back(damage_warning(run.launch(launch), cases));
  }
  return warnings;
}

}  // namespace collscope::results
