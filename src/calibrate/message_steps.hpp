// What a rank sends in each step of a call, which is all that the network model needs of it.
#pragma once

#include <map>
#include <variant>

#include <collscope/case.hpp>

namespace collscope::calibrate {

/// The fitted platform has this many nodes under each switch.
inline constexpr int nodes_per_leaf = 16;

struct MessageStep {
  Count messages = 0;
  /// The largest message decides the protocol.
  Count largest_bytes = 0;
  Count bytes = 0;
  /// The shares of the messages that leave their node, and their switch.
  double off_node = 0;
  double off_leaf = 0;

  auto operator<=>(const MessageStep&) const = default;
};

struct CallSteps {
  /// How often each step occurs.
  std::map<MessageStep, int> steps{};
  /// How often it reduces, and copies, so many bytes at once.
  std::map<Count, int> reductions{};
  std::map<Count, int> copies{};
  int ranks_per_node = 1;
};

/// The steps of the busiest rank, or the reason why they would not account for the call's time.
/// `algorithm` is a reference algorithm.
std::variant<CallSteps, std::string> steps_of(const Call& call, const std::string& algorithm,
                                              int ranks_per_node);

}  // namespace collscope::calibrate
