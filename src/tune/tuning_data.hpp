// Arranges a run's cases and their history as search spaces.
#pragma once

#include "results/history.hpp"
#include "tune/options.hpp"
#include "tune/search_space.hpp"
#include "tune/tuning_round.hpp"

namespace collscope::tune {

/// An algorithm of a collective, with any parameters.
using AlgorithmKey = std::pair<Collective, std::string>;

struct TuningData {
  /// It describes the cases of one library. Skipped cases take no part.
  const results::Manifest& manifest;
  const results::History& history;
  LibraryFamily family = LibraryFamily::other;
  int grid_cases = 0;
  /// The algorithms that failed the conformance program or a spot check.
  std::set<AlgorithmKey> nonconforming{};
  /// The cases that an untimed pass was to observe. One that it did not is unusable, since the
  /// library may have run something else or died in it.
  std::set<int> due_observations{};
  std::vector<UsedSizes> used_sizes{};

  /// The combinations of settings in the manifest's order, except that the one nearest the
  /// library's defaults comes first.
  std::vector<Settings> combinations() const;
  /// The combination that a rule from `settings_space` stands for.
  Settings combination_of(const rules::Rule& rule) const;

  /// A space with one size point, whose candidates are the combinations. The time of each is the
  /// geometric mean of the default algorithm's over all calls, in the rounds of `subject`. A
  /// workload's calls are weighted by their time.
  SearchSpace settings_space(TuningSubject subject) const;

  /// One space for each series. Where calls differ in something that rules cannot tell apart, only
  /// the first kind is used.
  std::vector<SearchSpace> algorithm_spaces(const Settings& settings) const;

  /// The cases behind the proposed rules that can be observed, and are neither observed nor due.
  std::set<int> unobserved_winners(const std::vector<SearchSpace>& spaces, double margin) const;

  /// Returns notes for the table, such as which algorithms failed.
  std::vector<std::string> remarks(const Settings& settings) const;
};

}  // namespace collscope::tune
