// A group of ranks that Gloo's TCP transport connects pair by pair.
#pragma once

#include <gloo/context.h>
#include <gloo/transport/device.h>

#include "executor/peers.hpp"

namespace collscope::gloo_runtime {

/// Gives each rank of a group its text, and returns those that they have for this one.
using Exchange = std::function<std::vector<std::string>(const std::vector<std::string>&)>;

struct Network {
  std::shared_ptr<gloo::transport::Device> device;
  std::chrono::seconds join_timeout;
};

class Mesh final : public executor::Peers {
 public:
  /// Collective. `members` has each rank's number in the launch.
  Mesh(Network network, std::vector<int> members, int rank, const Exchange& exchange);

  /// Collective among those ranks, which are numbered anew.
  std::unique_ptr<Mesh> among(const std::vector<int>& chosen) const;

  const std::shared_ptr<gloo::Context>& context() const { return context_; }
  int size() const { return context_->size; }
  int rank() const override { return context_->rank; }

  std::unique_ptr<executor::Transport> transport(std::span<executor::TransportMessage> messages,
                                                 Mode mode) const override;
  std::unique_ptr<measure::Team> team_among(const std::vector<int>& members) const override;
  std::function<void()> poller() const override { return {}; }

 private:
  /// The texts must be of one length.
  std::vector<std::string> exchange_among(const std::vector<int>& chosen,
                                          const std::vector<std::string>& texts) const;

  Network network_;
  std::vector<int> members_;
  std::shared_ptr<gloo::Context> context_;
};

}  // namespace collscope::gloo_runtime
