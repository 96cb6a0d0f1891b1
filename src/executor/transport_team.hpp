// A Team for a library that gives nothing but a Transport.
#pragma once

#include "executor/peers.hpp"

namespace collscope::executor {

class TransportTeam : public measure::Team {
 public:
  /// Its messages have this tag, and so stay apart from those of schedules.
  static constexpr int tag = 1;

  /// Of some of the peers, this rank among them. Their transport must take each message as it
  /// comes, and rewrite none.
  TransportTeam(const Peers& peers, std::vector<int> members);

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(members_.size()); }
  void barrier() override { max({}); }
  void max(std::span<std::int64_t> values) override;
  std::string broadcast(std::string text, int root) override;
  std::vector<std::string> gather(const std::string& text) override;
  void send(std::span<const std::int64_t> values, int to) override;
  void receive(std::span<std::int64_t> values, int from) override;

 private:
  TransportMessage message(std::size_t values, int peer, bool is_send) const;

  std::vector<int> members_;
  int rank_;
  std::unique_ptr<Transport> transport_;
};

/// 0 to `ranks` - 1.
std::vector<int> all_ranks(int ranks);

/// Collective. Ranks with equal labels share a node.
Placement placement_by_label(measure::Team& team, std::uint64_t label);

}  // namespace collscope::executor
