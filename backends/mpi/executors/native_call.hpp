// A collective called through a function with MPI's own signature: the library's, or a user's.
#pragma once

#include <functional>

#include "mpi/bootstrap/channel.hpp"

namespace collscope::mpi {

class NativeCollective final : public OnChannel {
 public:
  /// Limits of an algorithm, beyond those of the call itself.
  using Restriction = std::function<Refusal(const Call&)>;

  /// With no `function`, it calls the library by its `MPI_` names, so that profilers and preloaded
  /// code see the calls.
  explicit NativeCollective(std::shared_ptr<Channel> channel, void* function = nullptr,
                            Restriction restriction = {})
      : OnChannel(std::move(channel)), function_(function), restriction_(std::move(restriction)) {}

  Refusal refuses(const Call& call) const override;
  std::unique_ptr<Prepared> prepare(const Call& call) override;

 private:
  void* function_;
  Restriction restriction_;
};

}  // namespace collscope::mpi
