#include "results/timer_step.hpp"

#include <algorithm>
#include <cmath>

#include "stats/clock_step.hpp"

namespace collscope::results {
namespace {

using Records = std::vector<const Record*>;

// OMB, IMB and nccl-tests print hundredths of a microsecond. The first releases of nccl-tests print
// thousandths of a millisecond instead, which only their figures reveal.
double printed_step_ns(const Records& records, const Provenance& provenance) {
  const auto is_whole_us = [](const Record* record) {
    return std::abs(std::remainder(record->median_ns, 1000)) < 0.5;
  };
  return provenance.tool == "nccl-tests" && std::ranges::all_of(records, is_whole_us) ? 1000 : 10;
}

// Short calls repeat their durations most often, and a few of them keep the reading cheap.
std::optional<double> sampled_step_ns(const RunDirectory& run, Records records) {
  constexpr std::ptrdiff_t most_records = 8;
  constexpr std::int64_t most_read = 1 << 20;
  constexpr std::size_t most_examined = 4096;
  std::erase_if(records, [](const Record* record) { return record->stored_samples > most_read; });
  const auto end = records.begin() + std::min(most_records, std::ssize(records));
  std::ranges::partial_sort(records, end, {}, &Record::median_ns);
  records.erase(end, records.end());
  std::optional<double> least_ns;
  for (const Record* record : records) {
    auto samples = read_samples(run.launch(record->launch), *record);
    if (!samples) continue;
    samples->resize(std::min(samples->size(), most_examined));
    if (const std::optional<double> step_ns = stats::clock_step_ns(std::move(*samples))) {
      least_ns = std::min(*step_ns, least_ns.value_or(*step_ns));
    }
  }
  return least_ns;
}

}  // namespace

std::map<std::string, double> find_timer_steps_ns(const RunDirectory& run, const Manifest& manifest,
                                                  const History& history) {
  std::map<std::string, Records> by_library;
  for (std::size_t id = 0; id < manifest.cases.size(); ++id) {
    Records& records = by_library[manifest.cases[id].library];
    for (const auto& [round, record] : history.cases[id].rounds) records.push_back(&record);
  }
  std::map<std::string, double> steps_ns;
  for (auto& [name, records] : by_library) {
    const auto found = std::ranges::find(manifest.libraries, name, &LibraryIdentity::name);
    const LibraryIdentity library = found == manifest.libraries.end() ? LibraryIdentity{} : *found;
    if (library.simulated || records.empty()) continue;
    if (records.front()->is_reported) {
      steps_ns[name] = printed_step_ns(records, library.provenance);
    } else if (const std::optional<double> step_ns = sampled_step_ns(run, std::move(records))) {
      steps_ns[name] = *step_ns;
    }
  }
  return steps_ns;
}

}  // namespace collscope::results
