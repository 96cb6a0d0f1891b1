// Counts the traffic of cases into a table: in total, by step, or before and after a new rank
// order.
#pragma once

#include "analysis/traffic/networks.hpp"
#include "results/table.hpp"

namespace collscope {

/// One case on one network.
struct Counted {
  /// These cells say whose traffic it is.
  std::vector<Cell> leading;
  const CaseMessages& messages;
  const Network& network;
};

struct TrafficReport {
  Table table;
  /// The text of a host file with the suggested order, if one was asked for.
  std::string host_file{};
};

class TrafficCounter {
 public:
  enum class Mode { total, by_step, reorder };

  /// `leading` names the cells that each case brings.
  TrafficCounter(Mode mode, std::vector<std::string> leading);

  /// Adds the algorithms of one call. Each is compared with the first.
  void add_alternatives(const std::vector<Counted>& cases);
  TrafficReport finish();

 private:
  void add_steps(const Counted& subject);
  void reorder(const std::vector<Counted>& cases);
  void add_row(std::vector<Cell> leading, const Network& network, const Traffic& traffic,
               const Traffic* baseline = nullptr);

  Mode mode_;
  TrafficReport report_;
};

}  // namespace collscope
