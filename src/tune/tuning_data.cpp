#include "tune/tuning_data.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "model/algorithm_id.hpp"
#include "support/text.hpp"
#include "tune/options.hpp"
#include "tune/proposals.hpp"
#include "tune/used_sizes.hpp"

namespace collscope::tune {
namespace {

// One failure anywhere rules out an algorithm everywhere, with all its parameters.
std::map<AlgorithmKey, int> failures_of(const TuningData& data) {
  std::map<AlgorithmKey, int> failures;
  for (int id = 0; id < std::ssize(data.manifest.cases); ++id) {
    const Case& which = data.manifest.cases[id];
    if (is_failure(data.history.cases[id].status) && !is_baseline(which)) {
      failures.try_emplace({which.call.collective, without_parameters(which.algorithm)}, id);
    }
  }
  return failures;
}

bool can_be_observed(const Case& which, LibraryFamily family) {
  if (is_baseline(which)) return false;
  return AlgorithmId(which.algorithm).family == "nccl" ||
         (AlgorithmId(which.algorithm).family == "mpi" && can_observe(family, which.call));
}

// Only winners are observed, so a case whose observation is not yet due is assumed to run as named.
bool may_run_as_named(const TuningData& data, int id) {
  const Case& which = data.manifest.cases[id];
  const results::CaseHistory& known = data.history.cases[id];
  if (is_baseline(which)) return true;
  if (!known.observation) return !data.due_observations.contains(id);
  const Observation& seen = *known.observation;
  const auto is_it = [&](const std::string& name) {
    return name.starts_with(without_parameters(which.algorithm));
  };
  return !seen.fell_back && (seen.algorithm.empty() ||
                             std::ranges::any_of(support::split(seen.algorithm, '|'), is_it));
}

// Across nodes, the leaders of `shm/*` work from all ranks' counts.
bool needs_others_counts(const Case& which, int nodes) {
  return has_private_counts(which.call.collective) && nodes > 1 &&
         AlgorithmId(which.algorithm).family == "shm";
}

void add_time(CandidateTimes& measured, TuningSubject subject, int stored_round, double ns) {
  const std::optional<TuningRound> round = TuningRound::from_stored(stored_round);
  if (!round || round->subject != subject) return;
  if (round->stage == TuningStage::search) {
    measured.times_ns[round->index] = ns;
  } else if (round->index > 0) {
    measured.fresh_ns[round->index] = ns;
  }
}

// Returns the ids of the cases of each search space.
std::vector<std::vector<int>> group_cases(const TuningData& data, const Settings& settings) {
  std::vector<std::vector<int>> groups;
  std::map<std::tuple<Collective, int, int, Memory, Mode>, std::size_t> positions;
  for (int id = 0; id < std::ssize(data.manifest.cases); ++id) {
    const Case& which = data.manifest.cases[id];
    if (which.settings != settings || which.call.split != Split{} || which.call.ranks < 2 ||
        data.manifest.skipped.contains(id)) {
      continue;
    }
    Call call = which.call;
    const auto [entry, is_new] = positions.try_emplace(
        {call.collective, call.ranks, call.ranks_per_node, call.memory, call.mode}, groups.size());
    std::vector<int>& group = is_new ? groups.emplace_back() : groups[entry->second];
    const Call& first = is_new ? call : data.manifest.cases[group.front()].call;
    call.count = first.count;
    if (call == first) group.push_back(id);
  }
  return groups;
}

std::size_t add_candidate(SearchSpace& space, const Case& which) {
  if (is_baseline(which)) return 0;
  const auto position_of = [&](const std::string& name) {
    return static_cast<std::size_t>(
        std::ranges::find(space.candidates, name, &TuningCandidate::name) -
        space.candidates.begin());
  };
  const std::string& name = which.algorithm;
  const std::size_t position = position_of(name);
  if (position < space.candidates.size()) return position;
  const bool is_forced = abilities_of(name).is_forced && !abilities_of(name).is_component;
  const std::size_t parent =
      position_of(name.substr(0, name.find_first_of(is_forced ? ":" : ":+")));
  space.candidates.push_back({name, is_forced ? rules::Layer::library : rules::Layer::preload,
                              parent < position ? parent : 0});
  return position;
}

SearchSpace space_of(const TuningData& data, const std::vector<int>& ids,
                     const std::map<AlgorithmKey, int>& failures) {
  const Call& call = data.manifest.cases[ids.front()].call;
  SearchSpace space{{call.collective, call.ranks, 0, call.memory, call.mode},
                    {{default_algorithm}}};
  space.unit_bytes =
      Count{size_bytes(call.datatype)} * (has_blocks(call.collective) ? call.ranks : 1);
  space.is_exact = data.family == LibraryFamily::simgrid;
  for (const int id : ids) add_candidate(space, data.manifest.cases[id]);
  std::map<Count, SizePoint> points;
  for (const int id : ids) {
    const Case& which = data.manifest.cases[id];
    const results::CaseHistory& known = data.history.cases[id];
    const Count bytes = which.call.bytes();
    SizePoint& point =
        points.try_emplace(bytes, SizePoint{bytes, id >= data.grid_cases}).first->second;
    point.by_candidate.resize(space.candidates.size());
    CandidateTimes& measured = point.by_candidate[add_candidate(space, which)];
    measured.case_ids = {id};
    const AlgorithmKey key{call.collective, without_parameters(which.algorithm)};
    measured.is_usable = !known.is_settled() && may_run_as_named(data, id) &&
                         !failures.contains(key) && !data.nonconforming.contains(key) &&
                         !needs_others_counts(which, known.nodes);
    for (const auto& [round, record] : known.rounds) {
      add_time(measured, TuningSubject::algorithms, round, std::max(record.median_ns, 1.0));
    }
    space.series.nodes = std::max(space.series.nodes, known.nodes);
  }
  for (auto& [bytes, point] : points) space.points.push_back(std::move(point));
  weigh_points(space, data.used_sizes);
  return space;
}

// MPI's rules files select by communicator size and not by nodes, so of the spaces with one rank
// count, only that with the fewest nodes gets library rules.
bool lacks_library_rules(const SearchSpace& space, const std::vector<SearchSpace>& all) {
  return space.series.memory == Memory::host && space.series.mode == Mode::blocking &&
         std::ranges::any_of(all, [&](const SearchSpace& other) {
           return rules::matches({other.series.collective, other.series.ranks, 0,
                                  other.series.memory, other.series.mode},
                                 space.series) &&
                  other.series.nodes < space.series.nodes;
         });
}

}  // namespace

std::vector<Settings> TuningData::combinations() const {
  std::vector<Settings> all;
  for (const Case& which : manifest.cases) {
    if (std::ranges::count(all, which.settings) == 0) all.push_back(which.settings);
  }
  std::ranges::stable_sort(all, std::greater{}, [](const Settings& settings) {
    return std::ranges::count(settings, library_default, &Settings::value_type::second);
  });
  return all;
}

Settings TuningData::combination_of(const rules::Rule& rule) const {
  const std::vector<Settings> all = combinations();
  return *std::ranges::find(all, rule.algorithm, [](const Settings& it) { return to_string(it); });
}

SearchSpace TuningData::settings_space(TuningSubject subject) const {
  const std::vector<Settings> all = combinations();
  std::map<Call, std::vector<int>> ids_by_call;
  for (int id = 0; id < grid_cases; ++id) {
    const Case& which = manifest.cases[id];
    if (!is_baseline(which)) continue;
    ids_by_call.try_emplace(which.call, all.size(), -1)
        .first->second[std::ranges::find(all, which.settings) - all.begin()] = id;
  }
  std::map<int, double> shares;
  for (const SearchSpace& it :
       used_sizes.empty() ? std::vector<SearchSpace>{} : algorithm_spaces(all[0])) {
    for (const SizePoint& point : it.points) {
      for (const int id : point.by_candidate[0].case_ids) shares[id] = point.time_share.value_or(0);
    }
  }
  SearchSpace space{{}, {}, {SizePoint{}}};
  space.is_exact = family == LibraryFamily::simgrid;
  for (std::size_t c = 0; c < all.size(); ++c) {
    space.candidates.push_back({to_string(all[c])});
    CandidateTimes& measured = space.points[0].by_candidate.emplace_back(CandidateTimes{true});
    std::map<int, std::pair<double, std::size_t>> sums;
    double total_weight = 0;
    for (const auto& [call, ids] : ids_by_call) {
      if (ids[0] < 0 || history.cases[ids[0]].is_settled()) continue;
      measured.is_usable = measured.is_usable && ids[c] >= 0 && !history.cases[ids[c]].is_settled();
      if (!measured.is_usable) break;
      measured.case_ids.push_back(ids[c]);
      const double weight = shares.empty() ? 1 : std::max(shares[ids[0]], 1e-9);
      total_weight += weight;
      for (const auto& [round, record] : history.cases[ids[c]].rounds) {
        sums[round].first += weight * std::log(std::max(record.median_ns, 1.0));
        ++sums[round].second;
      }
    }
    measured.is_usable = measured.is_usable && !measured.case_ids.empty();
    for (const auto& [round, sum] : sums) {
      if (sum.second != measured.case_ids.size()) continue;
      add_time(measured, subject, round, std::exp(sum.first / total_weight));
    }
  }
  return space;
}

std::vector<SearchSpace> TuningData::algorithm_spaces(const Settings& settings) const {
  const std::map<AlgorithmKey, int> failures = failures_of(*this);
  std::vector<SearchSpace> spaces;
  for (const std::vector<int>& ids : group_cases(*this, settings)) {
    SearchSpace space = space_of(*this, ids, failures);
    if (space.series.nodes == 0 ||
        std::ranges::count(spaces, space.series, &SearchSpace::series) == 0) {
      spaces.push_back(std::move(space));
    }
  }
  for (SearchSpace& space : spaces) {
    if (!lacks_library_rules(space, spaces)) continue;
    for (SizePoint& point : space.points) {
      for (std::size_t c = 1; c < space.candidates.size(); ++c) {
        if (space.candidates[c].layer == rules::Layer::library)
          point.by_candidate[c].is_usable = false;
      }
    }
  }
  return spaces;
}

std::set<int> TuningData::unobserved_winners(const std::vector<SearchSpace>& spaces,
                                             double margin) const {
  std::set<int> ids;
  for (const SearchSpace& space : spaces) {
    for (const auto& [candidate, first, last] : propose(space, Scores(space), margin)) {
      for (std::size_t p = first; p <= last; ++p) {
        for (const int id : space.points[p].by_candidate[candidate].case_ids) {
          if (can_be_observed(manifest.cases[id], family) && !history.cases[id].observation &&
              !due_observations.contains(id)) {
            ids.insert(id);
          }
        }
      }
    }
  }
  return ids;
}

std::vector<std::string> TuningData::remarks(const Settings& settings) const {
  std::set<std::string> remarks;
  for (const auto& [key, id] : failures_of(*this)) {
    remarks.insert(fmt::format("{} is ruled out for {}: {} ({})", key.second, name_of(key.first),
                               name_of(history.cases[id].status),
                               describe(manifest.cases[id].call)));
  }
  for (const int id : due_observations) {
    if (history.cases[id].observation) continue;
    const Case& which = manifest.cases[id];
    remarks.insert(fmt::format("{} is passed over for {}: no untimed pass saw it run",
                               which.algorithm, name_of(which.call.collective)));
  }
  const std::vector<SearchSpace> spaces = algorithm_spaces(settings);
  for (const SearchSpace& space : spaces) {
    if (lacks_library_rules(space, spaces)) {
      remarks.insert(
          fmt::format("The library's file cannot count nodes: its rules for {} were measured on "
                      "the fewest, and apply on {} too",
                      support::plural(space.series.ranks, "rank"),
                      support::plural(space.series.nodes, "node")));
    }
    if (space.has_one_choice(rules::Layer::preload)) {
      remarks.insert(
          "Alltoallv, gatherv and scatterv get a rule only if one algorithm gains overall and "
          "loses at no size, since their ranks do not know a call's size alike");
    }
    const auto has_default = [](const SizePoint& point) {
      return !point.by_candidate[0].times_ns.empty();
    };
    if (std::ranges::none_of(space.points, has_default)) {
      remarks.insert(fmt::format("{} on {} has no time for the default, and so no rule",
                                 rules::function_name(space.series),
                                 support::plural(space.series.ranks, "rank")));
    }
  }
  for (std::size_t id = 0; id < manifest.cases.size(); ++id) {
    if (!history.cases[id].oversubscribed) continue;
    remarks.insert(fmt::format("{} were oversubscribed, so their gains mean little",
                               support::plural(manifest.cases[id].call.ranks, "rank")));
  }
  return {remarks.begin(), remarks.end()};
}

}  // namespace collscope::tune
