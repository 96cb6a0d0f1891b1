// The messages of a reference algorithm, from the schedules that its ranks run.
#pragma once

#include <functional>

#include "model/flow.hpp"
#include "schedule/registry.hpp"

namespace collscope::topology {

using FlowVisitor = std::function<void(const Flow&)>;
using StepVisitor = std::function<void(const Flow&, int step, const char* phase)>;

/// One flow for each message, between ranks of the whole launch. It holds one rank's schedule at a
/// time.
void for_each_message(const ChosenAlgorithm& chosen, const Call& call, const Placement& world,
                      const FlowVisitor& visit);

/// Also gives each flow its step, from 1: the earliest at which both ends can have reached the
/// message, if every message takes one step. `phase` is the sender's, or null. Throws InputError if
/// the schedules deadlock or have too many messages to hold.
void for_each_message_by_step(const ChosenAlgorithm& chosen, const Call& call,
                              const Placement& world, const StepVisitor& visit);

}  // namespace collscope::topology
