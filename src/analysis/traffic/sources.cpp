#include "analysis/traffic/sources.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include <collscope/error.hpp>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "formats/parsing/csv.hpp"
#include "plan/cases.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"
#include "support/units.hpp"

namespace collscope::analysis {
namespace {

// The reference algorithms that the flags name, for allocations that have not run.
class PlannedCases {
 public:
  explicit PlannedCases(std::map<std::string, std::string> flags) {
    flags.erase("ranks_per_node");
    experiment_ = config::read_experiment(std::nullopt, flags);
    if (!flags.contains("sizes")) experiment_.sizes_bytes = {1 << 20};
    for (const std::string& pattern : experiment_.algorithms) {
      if (flags.contains("algorithms") &&
          support::glob_matches("@(default|mpi/*|nccl/*)", pattern, true)) {
        throw InputError(fmt::format(
            "the traffic of {} is known only from its fingerprint; measure it with `collscope "
            "run`, and give that run's directory",
            pattern));
      }
    }
    if (experiment_.ranks.size() > 1) {
      throw InputError("--ranks: a network has one count; give that");
    }
  }

  static std::vector<std::string> columns() {
    return {"collective", "algorithm", "ranks", "nodes", "bytes", "datatype", "root", "pattern"};
  }
  int ranks() const { return experiment_.ranks.empty() ? 0 : experiment_.ranks.front(); }

  void count_on(const topology::Network& network, const std::vector<results::Cell>& leading,
                TrafficCounter& counter) {
    for (const std::vector<Entry>& entries : cases_by_call(network.placement.ranks())) {
      std::vector<Counted> cases;
      for (const auto& [which, messages] : entries) {
        const Call& call = which.call;
        std::vector<results::Cell> cells = leading;
        cells.insert(
            cells.end(),
            {std::string(name_of(call.collective)), which.algorithm, Count{call.ranks},
             Count{network.placement.nodes()}, call.bytes(), std::string(name_of(call.datatype)),
             results::cell_if(has_root(call.collective), Count{call.root}),
             results::cell_if(call.pattern != CountPattern{}, label_of(call.pattern))});
        cases.push_back({std::move(cells), messages, network});
      }
      counter.add_alternatives(cases);
    }
  }

 private:
  using Entry = std::pair<Case, CaseMessages>;

  const std::vector<std::vector<Entry>>& cases_by_call(int ranks) {
    const auto [known, is_new] = by_ranks_.try_emplace(ranks);
    std::vector<std::vector<Entry>>& all = known->second;
    if (!is_new) return all;
    site::Site anywhere;
    anywhere.libraries.emplace_back();
    for (const Case& which : plan::expand_cases(experiment_, {{ranks}}, anywhere).cases) {
      CaseMessages messages = CaseMessages::of(which);
      if (const Refusal why =
              messages.schedule ? messages.schedule->refuses(which.call) : Refusal{}) {
        spdlog::warn("{} is left out at {}: {}", which.algorithm, support::plural(ranks, "rank"),
                     *why);
        continue;
      }
      if (all.empty() || all.back().front().first.call != which.call) all.emplace_back();
      all.back().emplace_back(which, std::move(messages));
    }
    return all;
  }

  config::Experiment experiment_;
  std::map<int, std::vector<std::vector<Entry>>> by_ranks_;
};

// The file's other columns, such as a job's id, are kept. One that has the name of a column of ours
// becomes `source_NAME`.
std::vector<std::pair<std::string, std::string>> columns_to_keep(const CsvReader::Cells& header) {
  const std::vector<std::string> ours = PlannedCases::columns();
  std::vector<std::pair<std::string, std::string>> kept;
  for (const std::string& name : header) {
    if (support::glob_matches("@(|groups|hosts|ranks)", name, true)) continue;
    const bool is_ours =
        std::ranges::count(ours, name) > 0 ||
        support::glob_matches(
            "@(line|order|step|phase|reduction_percent|busiest_*|*_bytes|*_messages)", name, true);
    kept.emplace_back(name, is_ours ? "source_" + name : name);
  }
  return kept;
}

}  // namespace

TrafficReport count_flags(const TrafficOptions& options, Networks& networks) {
  PlannedCases planned(options.flags);
  TrafficCounter counter(options, PlannedCases::columns());
  planned.count_on(networks.of_flags(planned.ranks()), {}, counter);
  return counter.finish();
}

TrafficReport count_allocations(const TrafficOptions& options, const Networks& networks) {
  const std::string text = support::read_text_file(options.source);
  CsvReader reader(text, [](const CsvReader::Cells& names) {
    return std::ranges::count(names, "groups") + std::ranges::count(names, "hosts") > 0;
  });
  if (reader.header().empty()) {
    throw InputError(fmt::format(
        "{} is neither a run directory nor a CSV file with a column `groups` or `hosts`",
        options.source));
  }
  const NetworkOptions& flags = options.network;
  if (!flags.groups.empty() || !flags.hosts.empty() ||
      (!reader.column("hosts") && !(flags.topology + flags.site).empty())) {
    throw InputError(fmt::format(
        "each row of {} places its own ranks; leave out the network's flags", options.source));
  }
  const auto kept = columns_to_keep(reader.header());
  std::vector<std::string> columns{"line"};
  for (const auto& [name, shown] : kept) columns.push_back(shown);
  std::ranges::copy(PlannedCases::columns(), std::back_inserter(columns));
  PlannedCases planned(options.flags);
  TrafficCounter counter(options, columns);
  for (CsvReader::Cells row; reader.next(row);) {
    const auto cell = [&](const std::string& name) {
      const std::size_t column = reader.column(name).value_or(row.size());
      return column < row.size() ? row[column] : "";
    };
    std::vector<results::Cell> leading{std::int64_t{reader.line()}};
    for (const auto& [name, shown] : kept) leading.emplace_back(cell(name));
    support::at_place(fmt::format("{}:{}", options.source, reader.line()), [&] {
      if (row.size() > reader.header().size()) {
        throw InputError("it has more cells than the header; quote those with commas");
      }
      if ((cell("groups") + cell("hosts")).empty()) {
        throw InputError("it has no groups or hosts; fill it in, or remove it");
      }
      const std::int64_t ranks =
          cell("ranks").empty() ? planned.ranks() : support::parse_integer(cell("ranks"));
      support::require_within(ranks, 0, support::max_ranks);
      planned.count_on(
          networks.of_allocation(cell("groups"), cell("hosts"), static_cast<int>(ranks)), leading,
          counter);
    });
  }
  return counter.finish();
}

TrafficReport count_run(const TrafficOptions& options, Networks& networks, const LoadedRun& run,
                        const std::vector<int>& ids) {
  std::map<std::tuple<Call, std::string, Settings>, std::vector<int>> alike;
  for (const int id : ids) {
    const Case& which = run.manifest.cases[id];
    if (run.summary.rows[id].estimate)
      alike[{which.call, which.library, which.settings}].push_back(id);
  }
  TrafficCounter counter(options, results::case_table({}).columns);
  std::set<std::string> unknown;
  bool has_any = false;
  for (const auto& [key, same_call] : alike) {
    std::deque<CaseMessages> messages;
    std::vector<Counted> cases;
    for (const int id : same_call) {
      const Case& which = run.manifest.cases[id];
      const results::CaseHistory& known = run.history.cases[id];
      if (!messages.emplace_back(CaseMessages::of(run.directory, which, known)).are_known()) {
        unknown.insert(fmt::format("{} on {}", which.algorithm, which.library));
        continue;
      }
      cases.push_back({results::case_cells(run.summary.rows[id]), messages.back(),
                       networks.of_launch(run.directory, known.rounds.begin()->second.launch,
                                          which.call.world_ranks())});
      has_any = true;
    }
    counter.add_alternatives(cases);
  }
  if (!unknown.empty()) {
    spdlog::warn("left out where the run has neither a schedule nor a fingerprint: {}",
                 fmt::join(unknown, ", "));
  }
  if (!has_any) {
    throw InputError(
        "no measured case has known traffic; ref/* always has, and mpi/* needs the untimed pass");
  }
  if (!networks.knows_groups()) {
    spdlog::warn("the run recorded no switches, so each node counts as a group; see --topology");
  }
  return counter.finish();
}

}  // namespace collscope::analysis
