// A simulation has two-sided calls only, and the plan skips the cases that need more.
#include "mpi/conformance/program.hpp"
#include "mpi/extras.hpp"

namespace collscope {

std::unique_ptr<Helpers> make_helpers(HelperRanks::Role /*role*/, const Division& /*division*/) {
  throw Unsupported("a simulation has no further ranks");
}

std::unique_ptr<Offloads> make_offloads(
    std::shared_ptr<Channel> /*channel*/,  // NOLINT(performance-unnecessary-value-param)
    const Placement& /*placement*/, Helpers* /*helpers*/) {
  throw Unsupported("a simulation has no one-sided calls");
}

bool has_shmem() {
  return false;
}

bool start_shmem() {
  return false;
}

void end_shmem() {}

int run_conformance(const fs::path& /*directory*/) {
  throw Unsupported("a simulation has no library to try a tuning on");
}

}  // namespace collscope
