// Random legal calls of the collectives.
#pragma once

#include <string>

#include <mpi.h>

#include "dice.hpp"

/// Makes one call, and returns a line with its arguments and a digest of each of its buffers. The
/// dice must be equal on all ranks; each rank picks its own datatypes and count form.
std::string random_call(Dice dice, MPI_Comm comm, bool must_block);
/// The same for the collectives that take a count and a displacement for each rank.
std::string uneven_call(Dice dice, MPI_Comm comm);

/// Sums numbers that round off, which depend only on the rank. The line says whether the result has
/// the same bits as at the first such call among the same ranks.
std::string inexact_sum(Dice dice, MPI_Comm comm, bool must_block);
