// What one launch of `collscope fabric` is to do, and what it has measured. docs/formats.md
// describes the files.
#pragma once

#include <chrono>
#include <set>

#include "model/pairing.hpp"
#include "results/run_directory.hpp"

namespace collscope::results {

/// Nodes are named by their positions in the test's list of hosts.
struct FabricOrder {
  /// For the reader: `all pairs`, `confirmation 2`.
  std::string stage{};
  /// Each gets one rank. They are in ascending order.
  std::vector<int> nodes{};
  /// It has either the rounds of a tournament among `seats`, or those in `matchings`.
  std::vector<int> seats{};
  std::vector<Matching> matchings{};
  /// The rounds before this one are done.
  int first_round = 0;
  /// Sorted pairs that are not to be tried.
  std::set<NodePair> avoided{};

  /// The names of `nodes`; empty until a launch has told them.
  std::vector<std::string> hosts{};
  Count message_bytes = 0;
  int iterations = 0;

  int end_round() const;
  /// Without those that are avoided, or lack a rank.
  Matching pairs_of(int round) const;
};

std::string to_json(const FabricOrder& order);
FabricOrder parse_fabric_order(const std::string& text);

/// One direction of a pair.
struct PairReading {
  std::int32_t from = 0;
  std::int32_t to = 0;
  float latency_us = 0;
  float bandwidth_gbs = 0;
};
using FabricRound = std::vector<PairReading>;

/// What a rank found out about its node.
struct FabricNode {
  int node = 0;
  std::string host{};
  /// `top.s0.n1`; empty where unknown.
  std::string switch_path{};
};

/// Nothing until the launch has started.
std::optional<std::vector<FabricNode>> read_fabric_nodes(const LaunchDirectory& launch);

class FabricWriter {
 public:
  /// `system` describes the software, as the metadata of any other launch does.
  FabricWriter(const LaunchDirectory& launch, const std::vector<FabricNode>& nodes,
               support::Json system);
  void add(const FabricRound& round);
  void flush() { file_.flush(); }

 private:
  fs::path path_;
  support::File file_;
  std::chrono::steady_clock::time_point shown_{};
};

/// Follows the rounds of a launch, which may still be running. It stops at one that is damaged.
class FabricReader {
 public:
  explicit FabricReader(const LaunchDirectory& launch);
  /// Appends the rounds that have been completed since the last call.
  void read_more(std::vector<FabricRound>& rounds);

 private:
  fs::path path_;
  std::int64_t read_bytes_ = 0;
};

}  // namespace collscope::results
