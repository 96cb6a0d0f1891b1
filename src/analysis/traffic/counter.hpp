// Counts the traffic of cases into a table: in total, by step, or before and after a new rank
// order.
#pragma once

#include "analysis/traffic/networks.hpp"
#include "results/table.hpp"

namespace collscope::analysis {

struct TrafficOptions {
  /// A run directory, a CSV file of allocations, or nothing.
  std::string source;
  std::map<std::string, std::string> flags;
  NetworkOptions network;
  bool steps = false;
  std::string host_file;
};

/// One case on one network.
struct Counted {
  /// These cells say whose traffic it is.
  std::vector<results::Cell> leading;
  const CaseMessages& messages;
  const topology::Network& network;
};

struct TrafficReport {
  results::Table table;
  /// The text of a host file with the suggested order, if one was asked for.
  std::string host_file{};
};

class TrafficCounter {
 public:
  /// `leading` names the cells that each case brings.
  TrafficCounter(const TrafficOptions& options, std::vector<std::string> leading);

  /// Adds the algorithms of one call. Each is compared with the first.
  void add_alternatives(const std::vector<Counted>& cases);
  TrafficReport finish();

 private:
  void add_steps(const Counted& subject);
  void reorder(const std::vector<Counted>& cases);
  void add_row(std::vector<results::Cell> leading, const topology::Network& network,
               const topology::Traffic& traffic, const topology::Traffic* baseline = nullptr);

  bool reorders_;
  bool by_step_;
  TrafficReport report_;
};

}  // namespace collscope::analysis
