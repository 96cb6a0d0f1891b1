// Leaves out each node count of some imported runs in turn, and predicts its rules from the rest.
// For each of its sizes, it prints the measured gain of what those rules choose.
//
//   prediction_replay DIRECTORY
#include <cmath>

#include <fmt/format.h>

#include "formats/rules/decisions.hpp"
#include "tune/confirm.hpp"
#include "tune/gain_model.hpp"
#include "tune/prediction.hpp"
#include "tune/tuning_data.hpp"

using namespace collscope;

namespace {

// Only the algorithms that were measured at the count left out can be judged there.
std::vector<tune::SearchSpace> without(const std::vector<tune::SearchSpace>& all,
                                       const tune::MeasuredGains& left_out) {
  std::vector<tune::SearchSpace> rest;
  for (tune::SearchSpace space : all) {
    if (space.series.collective != left_out.series().collective ||
        space.series == left_out.series())
      continue;
    for (tune::SizePoint& point : space.points) {
      for (std::size_t c = 1; c < space.candidates.size(); ++c) {
        if (!left_out.curves().contains(space.candidates[c].name))
          point.by_candidate[c].is_usable = false;
      }
    }
    if (!tune::MeasuredGains(space).curves().empty()) rest.push_back(space);
  }
  return rest;
}

void replay(const std::vector<tune::SearchSpace>& all, const tune::MeasuredGains& left_out) {
  const std::vector<tune::SearchSpace> rest = without(all, left_out);
  const rules::Series& series = left_out.series();
  const auto below =
      std::ranges::count_if(rest, [&](const auto& it) { return it.series.ranks < series.ranks; });
  if (below == 0 || rest.size() < 2) return;
  const bool is_inside = below < std::ssize(rest);
  rules::DecisionTable table;
  table.rules =
      tune::predict_rules(rest, tune::unconfirmed_rules(rest, tune::TuningOptions{}.margin),
                          {.extrapolate = !is_inside});
  // Extrapolated rules end one short of twice the largest count, so the last of them is asked.
  rules::Series asked = series;
  if (!is_inside) --asked.ranks, --asked.nodes;
  int most_ranks = 0;
  for (const tune::SearchSpace& it : rest) most_ranks = std::max(most_ranks, it.series.ranks);
  if (series.ranks > 2 * most_ranks) return;
  for (const tune::SizePoint& point : left_out.space().points) {
    if (point.by_candidate[0].times_ns.empty()) continue;
    double best = 0;
    for (const auto& [name, curve] : left_out.curves())
      best = std::max(best, curve.contains(point.bytes) ? curve.at(point.bytes) : 0);
    const rules::Rule* rule = rules::decide(table, asked, point.bytes, true).rule;
    const std::optional<double> gain =
        rule == nullptr ? 0 : left_out.gain(rule->algorithm, point.bytes);
    fmt::print("{},{},{},{},{},{},{:.4f}\n", is_inside ? "interpolated" : "extrapolated",
               name_of(series.collective), series.nodes, point.bytes,
               rule == nullptr ? default_algorithm : rule->algorithm,
               gain ? fmt::format("{:.4f}", std::exp(*gain)) : "", std::exp(best));
  }
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a benchmark may end by its exception
int main(int /*argc*/, char** argv) {
  const results::RunDirectory run(argv[1]);
  const results::Manifest manifest = run.read_manifest();
  const results::History history = results::read_history(run, manifest);
  const tune::TuningData data{manifest, history, LibraryFamily::other,
                              static_cast<int>(manifest.cases.size())};
  const std::vector<tune::SearchSpace> spaces = data.algorithm_spaces({});
  fmt::print("kind,collective,nodes,bytes,algorithm,gain,best\n");
  for (const tune::SearchSpace& space : spaces) {
    if (const tune::MeasuredGains gains(space); !gains.curves().empty()) replay(spaces, gains);
  }
}
