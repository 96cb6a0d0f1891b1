// What a job gets from a tuning, once the limits of the libraries' files and of the preload library
// are taken into account.
#pragma once

#include "formats/rules/decision_table.hpp"

namespace collscope::rules {

struct Decision {
  /// Null where the library keeps its default.
  const Rule* rule = nullptr;
  Basis basis = Basis::measured;

  bool operator==(const Decision&) const = default;
};

/// Without `preloads`, only the library's own files are in force.
Decision decide(const DecisionTable& table, const Series& call, Count bytes, bool preloads);

/// Whether a preload rule can serve a communicator that spans so many nodes.
bool can_span(const Rule& rule, int nodes);

/// A block of the table within which every call gets the same.
struct Region {
  /// The fewest ranks and nodes.
  Series series;
  int most_ranks = 0;
  int most_nodes = 0;
  Count from_bytes = 0;
  Count to_bytes = 0;
  Decision decision{};
};

/// The blocks that some rule holds for, by collective, ranks, nodes and size.
std::vector<Region> regions_of(const DecisionTable& table, bool preloads);

}  // namespace collscope::rules
