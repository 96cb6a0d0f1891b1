// What a test of the fabric has found. It is stored as answer.json.
#pragma once

#include <set>

#include "fabric/test_spec.hpp"
#include "results/table.hpp"

namespace collscope::fabric {

struct Fault {
  /// `node`, `uplink`, `path` or `congestion`.
  std::string kind;
  /// Several names, joined by commas, if it lies between them or they cannot be told apart. `all`
  /// for a machine that is slow everywhere.
  std::string where;
  /// `out`, `in` or `both`, seen from the first of those.
  std::string direction{};
  /// `bandwidth`, `latency` or `silent`.
  std::string symptom{};
  /// Nothing where there is no answer, or no measurement.
  std::optional<double> slowdown{};
  int launches = 0;
  std::string sentence{};
  /// A job meets the fault if it has one of these hosts and one that is not among them or, for a
  /// path, both. It is empty if every job does.
  std::vector<std::string> hosts{};
  /// Whether those hosts are on the list to exclude.
  bool excludes = false;

  bool concerns(const std::set<std::string>& job_hosts) const;
};

/// The pairs at one distance.
struct DistanceFigures {
  Count pairs = 0;
  /// The upper quartile of the nodes, alone.
  UsualSpeed usual{};
  double loaded_gbs = 0;
};

/// What a node's port, or a switch's uplink, can do. A 0 stands for no reading.
struct LinkFigures {
  std::string name;
  bool is_switch = false;
  double out_gbs = 0;
  double in_gbs = 0;
  double latency_us = 0;
};

struct Answer {
  int nodes = 0;
  int switches = 0;
  int rounds = 0;
  int launches = 0;
  /// From distance 1 on.
  std::vector<DistanceFigures> distances{};
  std::vector<LinkFigures> links{};
  std::vector<Fault> faults{};
  /// Suspects that were neither confirmed nor cleared.
  std::vector<Fault> doubts{};
  std::vector<std::string> notes{};
  /// False if nothing was there to hold the readings against.
  bool has_standard = true;

  std::vector<std::string> hosts_to_exclude() const;
  int exit_code() const;
};

std::string to_json(const Answer& answer);
/// Throws InputError, or the JSON library's exceptions.
Answer parse_answer(const std::string& text);

/// Its columns start with `kind`, `where` and `slowdown`.
results::Table faults_table(const Answer& answer);
std::string render_text(const Answer& answer, const TestSpec& spec);
/// `under one switch`, `between switches`.
std::string describe_distance(int distance, int tiers);

}  // namespace collscope::fabric
