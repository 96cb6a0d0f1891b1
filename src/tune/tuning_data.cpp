#include "tune/tuning_data.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "model/algorithm_id.hpp"
#include "support/text.hpp"
#include "tune/merge.hpp"
#include "tune/options.hpp"

namespace collscope {
namespace {

// One failure anywhere rules out an algorithm everywhere, with all its parameters.
std::map<AlgorithmKey, int> failures_of(const TuningData& field) {
  std::map<AlgorithmKey, int> failures;
  for (int id = 0; id < std::ssize(field.manifest.cases); ++id) {
    const Case& which = field.manifest.cases[id];
    if (is_failure(field.history.cases[id].status) && !is_baseline(which)) {
      failures.try_emplace({which.call.collective, without_parameters(which.algorithm)}, id);
    }
  }
  return failures;
}

bool can_be_observed(const Case& which, Family family) {
  if (is_baseline(which)) return false;
  return AlgorithmId(which.algorithm).family == "nccl" ||
         (AlgorithmId(which.algorithm).family == "mpi" &&
          (family == Family::openmpi || family == Family::mpich));
}

// Only winners are observed, so a case whose turn has not come stays in the race.
bool may_run_as_named(const TuningData& field, int id) {
  const Case& which = field.manifest.cases[id];
  const CaseHistory& known = field.history.cases[id];
  if (is_baseline(which)) return true;
  if (!known.observation) return !field.due_observations.contains(id);
  const Observation& seen = *known.observation;
  const auto is_it = [&](const std::string& name) {
    return name.starts_with(without_parameters(which.algorithm));
  };
  return !seen.fell_back &&
         (seen.algorithm.empty() || std::ranges::any_of(split(seen.algorithm, '|'), is_it));
}

void add_time(CandidateTimes& showing, Rounds rounds, int round, double ns) {
  if (round >= rounds.choosing && round < rounds.choosing + Rounds::count) {
    showing.times_ns[round - rounds.choosing] = ns;
  } else if (round > rounds.confirming && round < rounds.confirming + Rounds::count) {
    showing.fresh_ns[round - rounds.confirming] = ns;
  }
}

// The ids of each course's cases.
std::vector<std::vector<int>> group_cases(const TuningData& field, const Settings& settings) {
  std::vector<std::vector<int>> groups;
  std::map<std::tuple<Collective, int, int, Memory>, std::size_t> positions;
  for (int id = 0; id < std::ssize(field.manifest.cases); ++id) {
    const Case& which = field.manifest.cases[id];
    if (which.settings != settings || which.call.split != Split{} || which.call.ranks < 2 ||
        field.manifest.skipped.contains(id)) {
      continue;
    }
    Call call = which.call;
    const auto [entry, is_new] = positions.try_emplace(
        {call.collective, call.ranks, call.ranks_per_node, call.memory}, groups.size());
    std::vector<int>& group = is_new ? groups.emplace_back() : groups[entry->second];
    const Call& first = is_new ? call : field.manifest.cases[group.front()].call;
    call.count = first.count;
    if (call == first) group.push_back(id);
  }
  return groups;
}

std::size_t enter(SearchSpace& course, const Case& which) {
  if (is_baseline(which)) return 0;
  const auto position_of = [&](const std::string& name) {
    return static_cast<std::size_t>(
        std::ranges::find(course.contenders, name, &TuningCandidate::name) -
        course.contenders.begin());
  };
  const std::string& name = which.algorithm;
  const std::size_t position = position_of(name);
  if (position < course.contenders.size()) return position;
  const bool is_forced = abilities_of(name).is_forced;
  const std::size_t parent =
      position_of(name.substr(0, name.find_first_of(is_forced ? ":" : ":+")));
  course.contenders.push_back(
      {name, is_forced ? Layer::library : Layer::preload, parent < position ? parent : 0});
  return position;
}

SearchSpace course_of(const TuningData& field, const std::vector<int>& ids,
                      const std::map<AlgorithmKey, int>& failures) {
  const Call& call = field.manifest.cases[ids.front()].call;
  SearchSpace course{{call.collective, call.ranks, 0, call.memory}, {{default_algorithm}}};
  course.unit_bytes =
      Count{size_bytes(call.datatype)} * (has_blocks(call.collective) ? call.ranks : 1);
  course.is_exact = field.family == Family::simgrid;
  for (const int id : ids) enter(course, field.manifest.cases[id]);
  std::map<Count, SizePoint> heats;
  for (const int id : ids) {
    const Case& which = field.manifest.cases[id];
    const CaseHistory& known = field.history.cases[id];
    const Count bytes = which.call.bytes();
    SizePoint& heat =
        heats.try_emplace(bytes, SizePoint{bytes, id >= field.grid_cases}).first->second;
    heat.showings.resize(course.contenders.size());
    CandidateTimes& showing = heat.showings[enter(course, which)];
    showing.case_ids = {id};
    const AlgorithmKey key{call.collective, without_parameters(which.algorithm)};
    showing.is_fit = !known.is_settled() && may_run_as_named(field, id) &&
                     !failures.contains(key) && !field.nonconforming.contains(key);
    for (const auto& [round, record] : known.rounds) {
      add_time(showing, algorithm_rounds, round, std::max(record.median_ns, 1.0));
    }
    course.series.nodes = std::max(course.series.nodes, known.nodes);
  }
  for (auto& [bytes, heat] : heats) course.heats.push_back(std::move(heat));
  return course;
}

// MPI's files know a communicator's size, and not its nodes.
bool yields_its_file(const SearchSpace& course, const std::vector<SearchSpace>& all) {
  return course.series.memory == Memory::host &&
         std::ranges::any_of(all, [&](const SearchSpace& other) {
           return matches({other.series.collective, other.series.ranks, 0, other.series.memory},
                          course.series) &&
                  other.series.nodes < course.series.nodes;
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

SearchSpace TuningData::settings_course(Rounds rounds) const {
  const std::vector<Settings> all = combinations();
  std::map<Call, std::vector<int>> ids_by_call;
  for (int id = 0; id < grid_cases; ++id) {
    const Case& which = manifest.cases[id];
    if (!is_baseline(which)) continue;
    ids_by_call.try_emplace(which.call, all.size(), -1)
        .first->second[std::ranges::find(all, which.settings) - all.begin()] = id;
  }
  SearchSpace course{{}, {}, {SizePoint{}}};
  course.is_exact = family == Family::simgrid;
  for (std::size_t c = 0; c < all.size(); ++c) {
    course.contenders.push_back({to_string(all[c])});
    CandidateTimes& showing = course.heats[0].showings.emplace_back(CandidateTimes{true});
    std::map<int, std::pair<double, std::size_t>> sums;
    for (const auto& [call, ids] : ids_by_call) {
      if (ids[0] < 0 || history.cases[ids[0]].is_settled()) continue;
      showing.is_fit = showing.is_fit && ids[c] >= 0 && !history.cases[ids[c]].is_settled();
      if (!showing.is_fit) break;
      showing.case_ids.push_back(ids[c]);
      for (const auto& [round, record] : history.cases[ids[c]].rounds) {
        sums[round].first += std::log(std::max(record.median_ns, 1.0));
        ++sums[round].second;
      }
    }
    showing.is_fit = showing.is_fit && !showing.case_ids.empty();
    for (const auto& [round, sum] : sums) {
      if (sum.second != showing.case_ids.size()) continue;
      add_time(showing, rounds, round, std::exp(sum.first / static_cast<double>(sum.second)));
    }
  }
  return course;
}

std::vector<SearchSpace> TuningData::algorithm_courses(const Settings& settings) const {
  const std::map<AlgorithmKey, int> failures = failures_of(*this);
  std::vector<SearchSpace> courses;
  for (const std::vector<int>& ids : group_cases(*this, settings)) {
    SearchSpace course = course_of(*this, ids, failures);
    if (course.series.nodes == 0 ||
        std::ranges::count(courses, course.series, &SearchSpace::series) == 0) {
      courses.push_back(std::move(course));
    }
  }
  for (SearchSpace& course : courses) {
    if (!yields_its_file(course, courses)) continue;
    for (SizePoint& heat : course.heats) {
      for (std::size_t c = 1; c < course.contenders.size(); ++c) {
        if (course.contenders[c].layer == Layer::library) heat.showings[c].is_fit = false;
      }
    }
  }
  return courses;
}

std::set<int> TuningData::unobserved_winners(const std::vector<SearchSpace>& courses,
                                             double margin) const {
  std::set<int> ids;
  for (const SearchSpace& course : courses) {
    for (const auto& [contender, first, last] : propose(course, Scores(course), margin)) {
      for (std::size_t h = first; h <= last; ++h) {
        for (const int id : course.heats[h].showings[contender].case_ids) {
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
  const std::vector<SearchSpace> courses = algorithm_courses(settings);
  for (const SearchSpace& course : courses) {
    if (yields_its_file(course, courses)) {
      remarks.insert(
          fmt::format("The library's file cannot count nodes: its rules for {} were measured on "
                      "the fewest, and "
                      "apply on {} too",
                      plural(course.series.ranks, "rank"), plural(course.series.nodes, "node")));
    }
    const auto has_default = [](const SizePoint& heat) {
      return !heat.showings[0].times_ns.empty();
    };
    if (std::ranges::none_of(course.heats, has_default)) {
      remarks.insert(fmt::format("{} on {} has no time for the default, and so no rule",
                                 name_of(course.series.collective),
                                 plural(course.series.ranks, "rank")));
    }
  }
  for (std::size_t id = 0; id < manifest.cases.size(); ++id) {
    if (!history.cases[id].oversubscribed) continue;
    remarks.insert(fmt::format("{} were oversubscribed, so their gains mean little",
                               plural(manifest.cases[id].call.ranks, "rank")));
  }
  return {remarks.begin(), remarks.end()};
}

}  // namespace collscope
