// `pingpong`, `stream` and `sendrecv` over MPI's own sends and receives.
#pragma once

#include "mpi/bootstrap/channel.hpp"

namespace collscope::mpi {

std::unique_ptr<Implementation> make_point_to_point(std::shared_ptr<Channel> channel);

}  // namespace collscope::mpi
