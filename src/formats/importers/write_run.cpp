// From imported launches to a run directory, in which launches of the same case are replications.
#include <fcntl.h>

#include <algorithm>

#include <fmt/ranges.h>

#include "formats/importers/import.hpp"
#include "host/system_info.hpp"
#include "results/launch_log.hpp"
#include "results/rank_table.hpp"
#include "results/source_names.hpp"
#include "support/json_file.hpp"
#include "support/output_file.hpp"
#include "support/units.hpp"

namespace collscope::importers {
namespace {

constexpr const char* account_file = "account.txt";

// Each tool's view of a library is a library of its own, since their times mean different things.
std::string library_name_of(const ImportedLaunch& launch,
                            std::vector<results::LibraryIdentity>& libraries) {
  const std::string& tool = launch.provenance.tool;
  const std::string version = launch.library.empty() ? "MPI under " + tool : launch.library;
  for (const results::LibraryIdentity& known : libraries) {
    if (known.version == version && known.provenance == launch.provenance) return known.name;
  }
  const auto earlier =
      std::ranges::count_if(libraries, [&](auto& known) { return known.provenance.tool == tool; });
  const std::string name = earlier == 0 ? tool : fmt::format("{} #{}", tool, earlier + 1);
  libraries.push_back({name, version, "", false, launch.provenance});
  return name;
}

// Candidates are adjacent, and the default leads them. Settings come in the order of the files.
struct CaseOrder {
  std::map<Settings, std::size_t> places;

  bool operator()(const Case& a, const Case& b) const {
    const auto key = [&](const Case& c) {
      return std::tuple<const std::string&, std::size_t, bool, const std::string&>(
          c.library, places.at(c.settings), !results::is_sources_default(c.algorithm), c.algorithm);
    };
    return a.call != b.call ? a.call < b.call : key(a) < key(b);
  }
};

std::string imported_metadata(const ImportedLaunch& launch) {
  support::Json ranks = support::Json::array();
  for (const std::string& host : launch.hosts) {
    ranks.push_back({{"rank", ranks.size()}, {"host", host}});
    if (!launch.gpu.empty()) ranks.back()["gpu"] = launch.gpu;
  }
  support::Json source{{"file", launch.file.string()},
                       {"tool", launch.provenance.tool},
                       {"statistic", launch.provenance.statistic}};
  if (!launch.settings.empty()) source["settings"] = to_string(launch.settings);
  for (const auto& [name, value] : launch.distinctions) {
    if (name == "note" || name == "torus") source[name] = value;
  }
  return results::metadata_text(
      {{"started", launch.started},
       {"source", source},
       {"library", launch.library},
       {"nodes", launch.nodes > 0 ? support::Json(launch.nodes) : support::Json()},
       {"environment", launch.environment}},
      ranks);
}

// A tool may print a case several times in one launch.
void commit_times(results::LaunchWriter& writer, int id,
                  const std::vector<const ImportedTime*>& times) {
  const ImportedTime& worst = **std::ranges::max_element(times, {}, &ImportedTime::status);
  Outcome outcome{worst.status, worst.reason};
  std::vector<std::int64_t> samples_ns;
  std::vector<results::ReportedTime> figures;
  std::int64_t iterations = 0;
  for (const ImportedTime* time : times) {
    if (time->status != Status::ok || worst.status != Status::ok) continue;
    figures.push_back(time->reported);
    iterations += time->reported.iterations;
    if (time->samples_ns.empty()) continue;
    outcome.blocks.push_back({0, time->warm_up, std::ssize(time->samples_ns) - time->warm_up});
    samples_ns.insert(samples_ns.end(), time->samples_ns.begin(), time->samples_ns.end());
  }
  if (worst.status == Status::ok && samples_ns.empty()) {
    // Of an even number, the slower middle one is taken, so that the time is one that was printed.
    std::ranges::sort(figures, {}, &results::ReportedTime::time_ns);
    results::ReportedTime middle = figures[figures.size() / 2];
    middle.iterations = iterations;
    writer.commit_reported(id, middle);
  } else {
    writer.commit(id, outcome, samples_ns);
  }
}

// These files replace nothing, and waiting for the disk after each would take ten times as long.
void write_new_file(const fs::path& path, const std::string& text) {
  support::File file(path, O_WRONLY | O_CREAT | O_EXCL);
  file.write(text);
  support::check_close(file, path);
}

void write_launches(const ImportResult& imported, const results::RunDirectory& run,
                    const std::function<int(const ImportedLaunch&, const ImportedTime&)>& id_of) {
  std::map<int, int> rounds;
  int number = 0;
  for (const ImportedLaunch& launch : imported.launches) {
    std::map<int, std::vector<const ImportedTime*>> by_id;
    for (const ImportedTime& time : launch.times) by_id[id_of(launch, time)].push_back(&time);
    int round = 0;
    for (const auto& [id, times] : by_id) round = std::max(round, rounds[id] + 1);
    const results::LaunchDirectory directory = run.launch(++number);
    fs::create_directory(directory.path());
    write_new_file(directory.metadata(), imported_metadata(launch));
    results::LaunchHeader header{round, launch.nodes, false,
                                 launch.hosts.empty() ? "" : launch.started};
    if (number == 1 && imported.account.left_out() > 0) {
      header.notes.push_back(fmt::format("The import {}, and {} says why it left out the others",
                                         imported.account.lines().front(), account_file));
    }
    results::LaunchWriter writer(directory, header);
    for (const auto& [id, times] : by_id) {
      rounds[id] = round;
      commit_times(writer, id, times);
    }
    writer.check_writes();
  }
}

}  // namespace

results::Summary write_imported_run(const ImportResult& imported, const results::RunDirectory& run,
                                    const std::string& name, const std::string& command) {
  results::Manifest manifest{
      name, host::utc_now(), 0, "", {{"measure", {{"launches", 1}}}}, support::Json::object(), {}};
  manifest.imported_by = command;
  const auto case_of = [&](const ImportedLaunch& launch, const ImportedTime& time) {
    return Case{time.call, time.algorithm, "", library_name_of(launch, manifest.libraries),
                launch.settings};
  };
  CaseOrder order;
  for (const ImportedLaunch& launch : imported.launches)
    order.places.try_emplace(launch.settings, order.places.size());
  std::map<Case, int, CaseOrder> ids(order);
  for (const ImportedLaunch& launch : imported.launches) {
    for (const ImportedTime& time : launch.times) ids[case_of(launch, time)];
  }
  if (std::ssize(ids) > support::max_cases) {
    throw InputError("the files hold more than the limit of one million cases; import fewer");
  }
  for (auto& [which, id] : ids) {
    id = static_cast<int>(manifest.cases.size());
    manifest.cases.push_back(which);
  }
  manifest.library = manifest.libraries.front().version;
  const auto id_of = [&](const ImportedLaunch& launch, const ImportedTime& time) {
    return ids.at(case_of(launch, time));
  };
  run.create(manifest);
  try {
    write_launches(imported, run, id_of);
    write_new_file(run.path() / account_file,
                   fmt::format("{}\n", fmt::join(imported.report(), "\n")));
    results::Summary summary = results::summarise(run);
    results::write_summary_csv(run, summary);
    return summary;
  } catch (...) {
    // An import cannot be resumed, so a part of one would only block another attempt.
    std::error_code ignored;
    for (const char* it : {"manifest.json", "launches", account_file})
      fs::remove_all(run.path() / it, ignored);
    throw;
  }
}

}  // namespace collscope::importers
