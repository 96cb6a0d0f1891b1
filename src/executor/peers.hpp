// Schedules on a group of ranks, whatever library connects them.
#pragma once

#include <functional>
#include <map>
#include <typeindex>

#include "executor/executor.hpp"
#include "measure/team.hpp"

namespace collscope::executor {

/// The ranks that make a call together, as one of them sees it.
class Peers {
 public:
  virtual ~Peers() = default;
  virtual int rank() const = 0;

  /// What carries the messages of one schedule. It may rewrite their peers and tags.
  virtual std::unique_ptr<Transport> transport(std::span<TransportMessage> messages,
                                               Mode mode) const = 0;

  /// Longer messages travel in several parts.
  virtual Count max_message_bytes() const { return CompileOptions{}.max_message_bytes; }

  /// For setting a call up among some of the peers, this rank among them.
  virtual std::unique_ptr<measure::Team> team_among(const std::vector<int>& members) const = 0;

  /// Lets the library make progress, for a rank that waits outside it.
  virtual std::function<void()> poller() const = 0;

  /// The one object of this type that all users of the group share, like an MPI attribute.
  template <class State>
  State& attribute() {
    std::shared_ptr<void>& state = attributes_[typeid(State)];
    if (!state) state = std::make_shared<State>();
    return *static_cast<State*>(state.get());
  }

 private:
  std::map<std::type_index, std::shared_ptr<void>> attributes_;
};

/// The peers must outlive the result. Null `local` stands for the CPU.
std::unique_ptr<Prepared> prepare_schedule(const Schedule& schedule, const Call& call,
                                           const Peers& peers, CompileOptions options = {},
                                           std::unique_ptr<LocalOps> local = nullptr);

/// Of a name such as `ref/ring@overlap`.
Pace pace_of(std::string_view algorithm);

}  // namespace collscope::executor
