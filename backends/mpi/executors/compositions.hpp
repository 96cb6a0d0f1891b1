// One collective made of two others from the same library. Where this beats `default`, the library
// loses to itself (Träff, Gropp and Thakur, "Self-consistent MPI performance guidelines", 2010).
#pragma once

#include <memory>

#include <collscope/implementation.hpp>

#include "model/catalogue.hpp"
#include "mpi/bootstrap/channel.hpp"

namespace collscope::mpi {

std::vector<Catalogue::Entry> composition_entries();

/// Returns null if no composition has this name.
std::unique_ptr<Implementation> make_composition(const std::string& name,
                                                 std::shared_ptr<Channel> channel);

}  // namespace collscope::mpi
