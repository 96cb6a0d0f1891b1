// Replays the search on the tables of measured or imported runs, and prints a CSV row for each.
//
//   search_replay TRIALS DIRECTORY...
#include <fmt/format.h>

#include "model/algorithm_id.hpp"
#include "results/summary.hpp"
#include "tune/replay.hpp"

using namespace collscope;

namespace {

// A table without a default gets its first algorithm that has every size.
tune::KnownTable table_of(const std::vector<const results::Row*>& rows) {
  std::map<std::string, std::map<Count, double>> by_name;
  for (const results::Row* row : rows) {
    by_name[row->which.algorithm][row->which.call.bytes()] = row->estimate.value().median_ns;
  }
  auto baseline = by_name.find(default_algorithm);
  if (baseline == by_name.end()) {
    baseline =
        std::ranges::max_element(by_name, {}, [](const auto& it) { return it.second.size(); });
  }
  tune::KnownTable table{{{baseline->first}}, {baseline->second}};
  by_name.erase(baseline);
  for (const auto& [name, times] : by_name) {
    const bool is_ours = AlgorithmId(name).family == "ref" || AlgorithmId(name).family == "shm";
    table.candidates.push_back({name, is_ours ? rules::Layer::preload : rules::Layer::library});
    table.times_ns.push_back(times);
  }
  return table;
}

void replay_run(const std::string& directory, int trials) {
  const results::Summary summary = results::summarise(results::RunDirectory(directory));
  std::map<Call, std::vector<const results::Row*>> tables;
  for (const results::Row& row : summary.rows) {
    Call call = row.which.call;
    call.count = 0;
    if (row.estimate) tables[call].push_back(&row);
  }
  for (const auto& [call, rows] : tables) {
    const tune::KnownTable table = table_of(rows);
    tune::Replayed sum{{}, 0};
    std::size_t rules = 0;
    for (int seed = 0; seed < trials; ++seed) {
      const tune::Replayed one = tune::SearchReplay(table, seed).run();
      sum = {{},
             sum.regret + std::log(one.regret),
             sum.tuning_ns + one.tuning_ns,
             sum.exhaustive_ns + one.exhaustive_ns,
             sum.launches + one.launches};
      rules += one.rules.size();
    }
    fmt::print("{},{},{},{},{:.4f},{:.4f},{:.3f},{:.1f},{:.1f}\n",
               fs::path(directory).filename().string(), name_of(call.collective),
               table.candidates.size(), table.times_ns[0].size(), std::exp(sum.regret / trials),
               sum.tuning_ns / sum.exhaustive_ns, sum.exhaustive_ns / trials / 1e9,
               1.0 * sum.launches / trials, static_cast<double>(rules) / trials);
  }
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a benchmark may end by its exception
int main(int argc, char** argv) {
  fmt::print("run,collective,algorithms,sizes,regret,time_share,exhaustive_s,launches,rules\n");
  for (int i = 2; i < argc; ++i) replay_run(argv[i], std::stoi(argv[1]));
}
