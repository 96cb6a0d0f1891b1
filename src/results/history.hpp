// What the launches of a run have committed, case by case. The summary and `resume` both stand on
// it.
#pragma once

#include <set>

#include "results/launch_log.hpp"

namespace collscope::results {

using RecordsByRound = std::map<int, Record>;

struct CaseHistory {
  Status status = Status::pending;
  std::string reason{};
  /// Nothing until a launch has looked.
  std::optional<Observation> observation{};
  int nodes = 0;
  bool oversubscribed = false;
  int interruptions = 0;
  /// The launches that measured it, without their blocks. Of two for one round, the first counts.
  RecordsByRound rounds{};
  std::set<std::string> allocations{};
  /// What the untimed pass saw it send.
  std::optional<DetailPlace> traffic{};

  /// Skipped or failed: another launch would only say so again.
  bool is_settled() const { return status != Status::pending && status != Status::ok; }
};

struct History {
  /// Makes the history of a run that has had no launch yet.
  explicit History(const Manifest& manifest);
  /// Launches are added in their order.
  void add(const LaunchDirectory& launch);
  void add(const LaunchDirectory& launch, const LaunchReader& reader);

  /// A case's id is its position.
  std::vector<CaseHistory> cases;
  /// These tell of damaged files.
  std::vector<std::string> warnings;
  std::set<std::string> notes;
  DipList dips;
  /// The NCCL that its launches used; empty if none did.
  std::string gpu_library;
  /// The smallest difference that each library's times can show: the clock's step, or another
  /// tool's last printed digit. A library is missing if it is simulated, or if its samples show no
  /// step. Only `read_history` fills it in.
  std::map<std::string, double> timer_steps_ns;
};

History read_history(const RunDirectory& run, const Manifest& manifest);

}  // namespace collscope::results
