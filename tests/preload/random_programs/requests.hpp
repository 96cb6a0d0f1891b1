// Nonblocking and persistent calls, completed in all the ways that MPI has.
#pragma once

#include <string>
#include <vector>

#include <mpi.h>

#include "dice.hpp"

#if !defined(OPEN_MPI) || OMPI_MAJOR_VERSION >= 5
#define PERSISTENT(name) MPI_##name##_init
#else
#include <mpi-ext.h>
#define PERSISTENT(name) MPIX_##name##_init
#endif

// MPICH 4.0 itself gives wrong results in some persistent calls, and crashes after others.
#if defined(MPICH) && MPICH_NUMVERSION < 40100000
inline constexpr bool has_persistent_calls = false;
#else
inline constexpr bool has_persistent_calls = true;
#endif

/// All the requests must be active.
void complete_in_any_way(Dice& dice, std::vector<MPI_Request>& requests);

/// Starts many calls before it completes any. Rank 1 then blocks in a receive until rank 0 has
/// completed them all. Returns a line with their results.
std::string many_calls_under_way(Dice dice, MPI_Comm comm);
