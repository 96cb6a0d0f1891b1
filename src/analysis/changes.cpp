#include "analysis/changes.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/nccl_names.hpp"
#include "stats/shift.hpp"

namespace collscope {
namespace {

constexpr double significance = 0.05;

// What tells a run's cases apart. What each run has only one of is no part of a case's name, so
// that one library, setting or node count can be compared with another.
class CaseNamer {
 public:
  using Name = std::tuple<Call, std::string, std::string, Settings, int>;

  CaseNamer(const Summary& before, const Summary& after) {
    const auto varies = [&](auto value_of) {
      return std::ranges::any_of(std::array{&before, &after}, [&](const Summary* run) {
        std::set<decltype(value_of(run->rows.front()))> values;
        for (const Row& row : run->rows) values.insert(value_of(row));
        values.erase(std::nullopt);
        return values.size() > 1;
      });
    };
    by_library_ = varies([](const Row& row) { return std::optional(row.which.library); });
    by_settings_ = varies([](const Row& row) { return std::optional(row.which.settings); });
    by_moved_type_ = varies([](const Row& row) {
      const Call& call = row.which.call;
      return only_moves(call) ? std::optional(call.datatype) : std::nullopt;
    });
    for (const Summary* run : {&before, &after}) {
      std::set<Name> names;
      for (const Row& row : run->rows) by_nodes_ = !names.insert((*this)(row)).second || by_nodes_;
    }
  }

  Name operator()(const Row& row) const {
    Call call = row.which.call;
    call.ranks_per_node = 0;
    if (!by_moved_type_ && only_moves(call)) {
      call.count = call.bytes();
      call.datatype = Datatype::uint8;
    }
    // What nccl-tests measures is NCCL's own choice, and not the MPI library's.
    const bool is_nccls =
        row.provenance.tool.starts_with("nccl-tests") && row.which.algorithm == default_algorithm;
    Settings settings = by_settings_ ? row.which.settings : Settings{};
    std::ranges::sort(settings);
    return {call, is_nccls ? nccl_default : row.which.algorithm,
            !by_library_        ? ""
            : row.is_imported() ? row.library
                                : row.which.library,
            settings, by_nodes_ ? row.nodes : 0};
  }

 private:
  static bool only_moves(const Call& call) {
    return !reduces(call.collective) && call.collective != Collective::barrier;
  }

  bool by_library_ = false;
  bool by_settings_ = false;
  bool by_moved_type_ = false;
  bool by_nodes_ = false;
};

std::vector<CaseChange> pair_cases(const Summary& before, const Summary& after) {
  const CaseNamer name_for(before, after);
  std::map<CaseNamer::Name, CaseChange> pairs;
  const auto has_outcome = [](const Row& row) { return row.status >= Status::ok; };
  for (const Row& row : before.rows) {
    if (has_outcome(row)) pairs[name_for(row)].before = &row;
  }
  for (const Row& row : after.rows) {
    if (has_outcome(row)) pairs[name_for(row)].after = &row;
  }
  std::vector<CaseChange> changes;
  changes.reserve(pairs.size());
  for (const auto& [name, pair] : pairs) changes.push_back(pair);
  return changes;
}

// For a pair that has not two times.
Change change_of_status(const CaseChange& pair) {
  if (pair.after == nullptr) return Change::missing;
  const bool had_failed = pair.before != nullptr && is_failure(pair.before->status);
  if (is_failure(pair.after->status)) return had_failed ? Change::inconclusive : Change::broken;
  return had_failed ? Change::repaired : Change::added;
}

// Sets what needs no statistics. Returns the test of a pair that can have one.
std::optional<ShiftTest> examine(CaseChange& pair, double factor) {
  if (pair.before == nullptr || pair.after == nullptr || !pair.before->estimate ||
      !pair.after->estimate) {
    pair.change = change_of_status(pair);
    return std::nullopt;
  }
  const Estimate& before = *pair.before->estimate;
  const Estimate& after = *pair.after->estimate;
  const double ratio = std::max(after.median_ns, 1.0) / std::max(before.median_ns, 1.0);
  pair.ratio = ratio;
  if (pair.before->simulated && pair.after->simulated) {
    pair.change = ratio > factor       ? Change::slower
                  : ratio < 1 / factor ? Change::faster
                                       : Change::equivalent;
    return std::nullopt;
  }
  if (std::min(before.launches, after.launches) < fewest_for_shift) return std::nullopt;
  return test_shift(before.launch_medians_ns, after.launch_medians_ns, factor);
}

std::set<std::string> sources_of(const Summary& run) {
  std::set<std::string> sources;
  for (const Row& row : run.rows) {
    sources.insert(row.is_imported()
                       ? fmt::format("{}'s {}", row.provenance.tool, row.provenance.statistic)
                   : row.simulated ? "simulated"
                                   : "measured by collscope");
  }
  return sources;
}

std::map<std::string, std::string> method_words(const Summary& run) {
  std::map<std::string, std::string> words{
      {"the time", fmt::format("{}", fmt::join(sources_of(run), " or "))}};
  if (std::ranges::any_of(run.rows, &Row::is_imported)) return words;
  const Method& method = run.method;
  words["sync"] = sync_names.at(static_cast<std::size_t>(method.sync));
  words["the cache"] = method.cold ? "cold" : "hot";
  words["skew"] = to_string(method.skew);
  words["the number of iterations"] =
      method.iterations > 0 ? std::to_string(method.iterations) : "adaptive";
  words["oversubscription"] =
      std::ranges::any_of(run.rows, &Row::oversubscribed) ? "present" : "absent";
  return words;
}

}  // namespace

std::string_view name_of(Change change) {
  constexpr std::array names{"broken", "slower",   "missing", "inconclusive",
                             "faster", "repaired", "added",   "equivalent"};
  return names.at(static_cast<std::size_t>(change));
}

std::vector<CaseChange> find_changes(const Summary& before, const Summary& after, double factor) {
  std::vector<CaseChange> changes = pair_cases(before, after);
  std::vector<CaseChange*> tested;
  std::vector<double> slower;
  std::vector<double> faster;
  for (CaseChange& pair : changes) {
    const std::optional<ShiftTest> test = examine(pair, factor);
    if (!test) continue;
    tested.push_back(&pair);
    slower.push_back(test->slower);
    faster.push_back(test->faster);
    // "Nothing changed" needs every case to be equivalent, so more cases do not make it likelier.
    if (test->within < significance) pair.change = Change::equivalent;
  }
  slower = holm_adjusted(slower);
  faster = holm_adjusted(faster);
  for (std::size_t i = 0; i < tested.size(); ++i) {
    tested[i]->p_value = std::min(slower[i], faster[i]);
    if (slower[i] < significance) tested[i]->change = Change::slower;
    if (faster[i] < significance) tested[i]->change = Change::faster;
  }
  return changes;
}

std::vector<std::string> method_differences(const Summary& before, const Summary& after) {
  const std::map<std::string, std::string> now = method_words(after);
  std::vector<std::string> sentences;
  for (const auto& [what, was] : method_words(before)) {
    if (!now.contains(what) || now.at(what) == was) continue;
    sentences.push_back(
        fmt::format("the methods differ: {} was {}, and is now {}", what, was, now.at(what)));
  }
  return sentences;
}

Table changes_table(const std::vector<CaseChange>& changes) {
  Table table =
      case_table({"old_status", "new_status", "old_launches", "new_launches", "old_median_us",
                  "new_median_us", "old_observed", "new_observed", "ratio", "p_value", "verdict"});
  for (const CaseChange& pair : changes) {
    std::vector<Cell>& cells = table.rows.emplace_back(case_cells(pair.row()));
    const auto add_both = [&](auto cell_of) {
      for (const Row* row : {pair.before, pair.after}) {
        cells.push_back(row != nullptr ? Cell{cell_of(*row)} : Cell{});
      }
    };
    add_both([](const Row& row) { return std::string(name_of(row.status)); });
    add_both(
        [](const Row& row) { return std::int64_t{row.estimate ? row.estimate->launches : 0}; });
    add_both(
        [](const Row& row) { return row.estimate ? Cell{row.estimate->median_ns / 1e3} : Cell{}; });
    add_both([](const Row& row) { return row.observed.algorithm; });
    cells.insert(cells.end(),
                 {pair.ratio ? Cell{*pair.ratio} : Cell{},
                  pair.p_value ? Cell{*pair.p_value} : Cell{}, std::string(name_of(pair.change))});
  }
  return table;
}

}  // namespace collscope
