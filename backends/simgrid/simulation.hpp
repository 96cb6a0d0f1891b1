// Runs every rank as a coroutine of this process, under SimGrid's SMPI.
#pragma once

#include "backend/bootstrap.hpp"
#include "simgrid/simulated_team.hpp"

namespace collscope::simulation {

/// Loads the platform, once. Throws InputError.
void check_simulation();

/// Calls `rank` for all ranks, and ends the process with the highest result.
[[noreturn]] void simulate_ranks(const std::function<int()>& rank, int deadlock_exit_code);

/// SimGrid's own clean-up would report every handle that the ranks shared, so this skips it.
[[noreturn]] void end_simulation(int exit_code);

Meeting& meeting_of_all_ranks();
backend::SimulatedHost own_simulated_host();

// Local work takes no simulated time unless it is charged.
void charge_reduction(Count bytes);
void charge_copy(Count bytes);

/// While this is off, messages, copies and reductions take their time and leave the buffers alone.
bool moves_data();
void set_moves_data(bool moves);

/// Spares SMPI's bcast a survey of the nodes that it does not use, and which takes 2 p^2 messages
/// on each new communicator: minutes at 1024 ranks. The bcast's own messages stay the same. Does
/// nothing if this SimGrid's insides are not the known ones.
void skip_survey_of_nodes_in_bcast();

}  // namespace collscope::simulation
