// Ranks that load the network while the others are measured, as in GPCNeT (Chunduri et al., SC
// 2019).
#pragma once

#include "mpi/onesided/helpers.hpp"

namespace collscope::mpi {

std::unique_ptr<Helpers> make_background(const Division& division);

}  // namespace collscope::mpi
