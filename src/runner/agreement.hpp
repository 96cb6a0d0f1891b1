// Failures that end every rank in order.
#pragma once

#include <functional>
#include <stdexcept>

#include "measure/team.hpp"

namespace collscope::runner {

/// A failure that every rank has been told of.
class AgreedFailure : public std::runtime_error {
 public:
  AgreedFailure(const std::string& message, int code) : runtime_error(message), exit_code(code) {}
  int exit_code;
};

/// Runs `work` on every rank. If it throws on any, throws AgreedFailure on all.
void agree_on(measure::Team& team, const std::function<void()>& work);

/// From now on, SIGINT, SIGTERM, SIGUSR1 and SIGUSR2 only ask this rank to stop.
void catch_stop_signals();
bool has_stop_signal();

}  // namespace collscope::runner
