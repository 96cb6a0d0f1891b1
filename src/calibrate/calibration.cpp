#include "calibrate/calibration.hpp"

#include <algorithm>
#include <set>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "model/algorithm_id.hpp"
#include "schedule/registry.hpp"
#include "support/text.hpp"

namespace collscope::calibrate {
namespace {

constexpr std::size_t fewest_cases = 12;
constexpr std::size_t fewest_sizes = 4;
// Latency and bandwidth can be told apart only over a wide range of sizes.
constexpr Count least_size_ratio = 256;
constexpr std::size_t most_folds = 8;

struct UsableCase {
  const results::Row* row;
  int nodes;
  CallSteps steps;
};

// Nothing if the row's schedule is known, and is all that its time depends on.
std::optional<std::string> why_unusable(const results::Row& row) {
  const Call& call = row.which.call;
  if (call.memory != Memory::host || call.mode != Mode::blocking || call.split != Split{} ||
      call.stride > 1 || call.background.is_busy() || call.pattern != CountPattern{} ||
      call.ranks < 2 || !is_mpi_collective(call.collective)) {
    return "not a plain blocking call in host memory";
  }
  if (has_blocks(call.collective) && call.count < call.ranks) return "fewer elements than ranks";
  if (row.oversubscribed) return "oversubscribed";
  if (has_root(call.collective) || is_scan(call.collective))
    return "the ranks of its collective do unequal work";
  if (row.observed.fell_back || !reference_twin(call.collective, row.which.algorithm))
    return "the algorithm's schedule is not known";
  return std::nullopt;
}

// A library's title has its version and, in an import, its machine. Its name may be just the
// tool's.
bool is_same_setup(const results::Row& a, const results::Row& b) {
  return a.library == b.library && a.which.settings == b.which.settings;
}

std::vector<const results::Row*> timed_rows(const results::Summary& run,
                                            const std::string& library) {
  std::vector<const results::Row*> rows;
  std::vector<std::string> names;
  for (const results::Row& row : run.rows) {
    if (row.estimate && (library.empty() || row.which.library == library)) rows.push_back(&row);
    if (std::ranges::count(names, row.which.library) == 0) names.push_back(row.which.library);
  }
  if (!library.empty() && std::ranges::count(names, library) == 0) {
    throw InputError(fmt::format("the run {} has no library \"{}\"; {}", run.name, library,
                                 support::suggest(library, names)));
  }
  return rows;
}

std::vector<UsableCase> usable_cases(const std::vector<results::Summary>& runs,
                                     const std::string& library, Calibration& result) {
  const bool spans_nodes = std::ranges::any_of(runs, [](const results::Summary& run) {
    return std::ranges::any_of(run.rows,
                               [](const results::Row& it) { return it.estimate && it.nodes > 1; });
  });
  if (!spans_nodes) {
    result.notes.emplace_back(
        "No case spans nodes, so each rank counts as a node, and the links stand for what lies "
        "between the ranks of one machine");
  }
  std::vector<UsableCase> cases;
  for (const results::Summary& run : runs) {
    for (const results::Row* row : timed_rows(run, library)) {
      const Call& call = row->which.call;
      const int nodes = spans_nodes && row->nodes > 0 ? row->nodes : call.ranks;
      std::variant<CallSteps, std::string> steps;
      if (const auto reason = why_unusable(*row)) {
        steps = *reason;
      } else if (!cases.empty() && !is_same_setup(*row, *cases.front().row)) {
        steps = "another library or other settings";
      } else {
        steps = steps_of(call, reference_twin(call.collective, row->which.algorithm).value(),
                         (call.ranks - 1) / nodes + 1);
      }
      if (const auto* reason = std::get_if<std::string>(&steps)) {
        ++result.unused[*reason];
      } else {
        cases.push_back({row, nodes, std::get<CallSteps>(std::move(steps))});
      }
    }
  }
  return cases;
}

void require_enough(const std::vector<UsableCase>& cases,
                    const std::map<std::string, int>& unused) {
  std::set<Count> sizes;
  for (const UsableCase& it : cases) sizes.insert(std::max<Count>(it.row->which.call.bytes(), 1));
  if (cases.size() >= fewest_cases && sizes.size() >= fewest_sizes &&
      *sizes.rbegin() / *sizes.begin() >= least_size_ratio)
    return;
  std::string reasons;
  for (const auto& [reason, count] : unused)
    reasons += fmt::format("\n  {} not usable: {}", count, reason);
  throw InputError(fmt::format(
      "too few measurements to calibrate from: {} at {}, and it takes {} at {} sizes that span a "
      "factor of {}{}\nMeasure these, on two or more node counts:\n  collscope run --nodes 2,4,8 "
      "--collectives allreduce,allgather --algorithms ref/ring,ref/recursive_doubling --sizes "
      "64:16MiB:x8",
      support::plural(std::ssize(cases), "usable case"), support::plural(std::ssize(sizes), "size"),
      fewest_cases, fewest_sizes, least_size_ratio, reasons));
}

// The fold of each case, by the first property in which the cases differ.
std::vector<std::size_t> folds_of(const std::vector<UsableCase>& cases, std::string& property) {
  using Key = Count (*)(const UsableCase&);
  const std::array<std::pair<const char*, Key>, 3> keys{
      {{"node count", [](const UsableCase& it) -> Count { return it.nodes; }},
       {"rank count", [](const UsableCase& it) -> Count { return it.row->which.call.ranks; }},
       {"size", [](const UsableCase& it) { return it.row->which.call.bytes(); }}}};
  std::vector<std::size_t> folds;
  for (const auto& [name, key] : keys) {
    std::set<Count> values;
    for (const UsableCase& it : cases) values.insert(key(it));
    if (values.size() < 2) continue;
    property = name;
    for (const UsableCase& it : cases)
      folds.push_back(
          static_cast<std::size_t>(std::distance(values.begin(), values.find(key(it)))) %
          most_folds);
    break;
  }
  return folds;
}

}  // namespace

Calibration calibrate(const std::vector<results::Summary>& runs, const std::string& library) {
  Calibration result;
  const std::vector<UsableCase> cases = usable_cases(runs, library, result);
  require_enough(cases, result.unused);
  const std::vector<std::size_t> folds = folds_of(cases, result.held_out_by);
  const auto fit_without = [&](std::size_t fold) {
    std::vector<Sample> samples;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      if (folds[i] != fold)
        samples.push_back({&cases[i].steps, std::max(cases[i].row->median_ns(), 1.0)});
    }
    return fit_network(samples);
  };
  result.model = fit_without(most_folds);
  std::map<std::size_t, NetworkModel> models;
  int most_nodes = 0;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (!models.contains(folds[i])) models[folds[i]] = fit_without(folds[i]);
    const auto& [row, nodes, steps] = cases[i];
    result.cases.push_back({row->which, nodes, std::max(row->median_ns(), 1.0),
                            result.model.time_ns(steps), models[folds[i]].time_ns(steps)});
    most_nodes = std::max(most_nodes, nodes);
  }
  if (most_nodes <= nodes_per_leaf) {
    result.notes.push_back(fmt::format(
        "No case has over {} nodes, so the links between switches are taken to be no bottleneck",
        nodes_per_leaf));
  }
  return result;
}

}  // namespace collscope::calibrate
