#include "results/history.hpp"

#include <algorithm>
#include <cmath>
#include <future>

#include <fmt/format.h>

#include "stats/clock_step.hpp"
#include "support/text.hpp"

namespace collscope::results {
namespace {

void add_record(CaseHistory& known, const LaunchHeader& header, const Record& record) {
  const Outcome& outcome = record.outcome;
  known.nodes = std::max(known.nodes, header.nodes);
  known.oversubscribed = known.oversubscribed || header.oversubscribed;
  if (outcome.status > known.status) {
    known.status = outcome.status;
    known.reason = outcome.reason;
  }
  if (!outcome.observed.empty()) known.observation = {outcome.observed};
  if (outcome.status != Status::ok) return;
  known.rounds.try_emplace(header.round, record).first->second.outcome.blocks = {};
  known.allocations.insert(header.allocation);
}

// A wrong result stands, however often the case is right afterwards.
void add_mark(CaseHistory& known, Mark mark) {
  known.interruptions = mark == Mark::retry ? 0 : known.interruptions + 1;
  if (mark == Mark::retry && known.status != Status::wrong) {
    known.status = known.rounds.empty() ? Status::pending : Status::ok;
    known.reason.clear();
  }
}

LaunchReader read_index(const LaunchDirectory& launch) {
  LaunchReader reader(launch);
  reader.read_more();
  return reader;
}

// Parsing is most of the time of a large run's summary, so long indexes get a thread each.
std::future<LaunchReader> start_reading(const LaunchDirectory& launch) {
  std::error_code missing;
  const bool is_long = fs::file_size(launch.index(), missing) > 256 << 10 && !missing;
  return std::async(is_long ? std::launch::async | std::launch::deferred : std::launch::deferred,
                    read_index, launch);
}

// Where algorithms are forced for a whole launch, no launch has the default beside them. It is
// named after those that added in the same order in theirs. So may algorithms that the run lacks.
void name_defaults_across_launches(const Manifest& manifest, History& history) {
  using Key = std::tuple<Call, std::string, Settings, std::string>;
  std::map<Key, std::string> names;
  for (const bool names_default : {false, true}) {
    for (std::size_t id = 0; id < manifest.cases.size(); ++id) {
      const Case& which = manifest.cases[id];
      std::optional<Observation>& seen = history.cases[id].observation;
      if (!seen || seen->fell_back || !seen->fingerprint.starts_with("sums") ||
          (which.algorithm == default_algorithm) != names_default) {
        continue;
      }
      std::string& alike = names[{which.call, which.library, which.settings, seen->fingerprint}];
      if (!names_default) alike += (alike.empty() ? "" : "|") + which.algorithm;
      if (names_default && seen->algorithm.empty() && !alike.empty())
        seen->algorithm = alike + "|other";
    }
  }
}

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

}  // namespace

History::History(const Manifest& manifest) : cases(manifest.cases.size()) {
  for (const auto& [id, reason] : manifest.skipped) cases.at(id) = {Status::skipped, reason};
}

void History::add(const LaunchDirectory& launch) {
  add(launch, read_index(launch));
}

void History::add(const LaunchDirectory& launch, const LaunchReader& reader) {
  const std::optional<LaunchHeader>& header = reader.header();
  int damaged = reader.damaged_lines();
  const auto is_sound = [&](int id, bool has_context = true) {
    const bool sound = has_context && id >= 0 && id < std::ssize(cases);
    damaged += sound ? 0 : 1;
    return sound;
  };
  for (const Record& record : reader.records()) {
    // A launch that never started has no header, and only failures.
    if (is_sound(record.case_id, header || record.outcome.status != Status::ok)) {
      add_record(cases[record.case_id], header.value_or(LaunchHeader{}), record);
    }
  }
  for (const auto& [id, observation] : reader.observations()) {
    if (is_sound(id)) cases[id].observation = observation;
  }
  for (const auto& [id, place] : reader.traffic()) {
    if (is_sound(id)) cases[id].traffic = place;
  }
  for (const auto& [id, mark] : reader.marks()) {
    if (is_sound(id)) add_mark(cases[id], mark);
  }
  if (std::ranges::all_of(reader.dips().kept(), is_sound, &Dip::case_id)) dips.add(reader.dips());
  if (header) notes.insert(header->notes.begin(), header->notes.end());
  if (header && !header->gpu_library.empty()) gpu_library = header->gpu_library;
  if (damaged > 0) {
    warnings.push_back(fmt::format("{} has {}; the rest is read", launch.index().string(),
                                   support::plural(damaged, "damaged line")));
  }
}

History read_history(const RunDirectory& run, const Manifest& manifest) {
  History history(manifest);
  constexpr std::size_t ahead = 4;
  const std::vector<LaunchDirectory> launches = run.launches();
  std::vector<std::future<LaunchReader>> readers;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    while (readers.size() < std::min(i + ahead, launches.size()))
      readers.push_back(start_reading(launches[readers.size()]));
    history.add(launches[i], readers[i].get());
  }
  name_defaults_across_launches(manifest, history);
  history.timer_steps_ns = find_timer_steps_ns(run, manifest, history);
  return history;
}

}  // namespace collscope::results
