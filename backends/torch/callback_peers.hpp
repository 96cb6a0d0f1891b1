// The ranks of a process group, whose messages PyTorch's own Gloo carries.
#pragma once

#include "executor/peers.hpp"
#include "torch/c_api.h"

namespace collscope::torch {

class CallbackPeers final : public executor::Peers {
 public:
  CallbackPeers(const CollscopeGroupOptions& options, std::function<void()> idle)
      : rank_(options.rank), start_(options.start), wait_(options.wait), idle_(std::move(idle)) {}

  int rank() const override { return rank_; }
  std::unique_ptr<executor::Transport> transport(std::span<executor::TransportMessage> messages,
                                                 Mode mode) const override;
  std::unique_ptr<measure::Team> team_among(const std::vector<int>& members) const override;
  std::function<void()> poller() const override { return idle_; }

 private:
  int rank_;
  CollscopeStart start_;
  CollscopeWait wait_;
  std::function<void()> idle_;
};

}  // namespace collscope::torch
