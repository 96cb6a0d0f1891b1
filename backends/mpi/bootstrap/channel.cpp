#include "mpi/bootstrap/channel.hpp"

#include <cstdio>
#include <cstdlib>

namespace collscope::mpi {

const Communicator& Channel::communicator() {
  if (communicator_) return *communicator_;
  apply_writes();  // in any case, so that a refusal comes during set-up
  if (!forcing_.at_creation) undo_writes();
  communicator_ = std::make_unique<const Communicator>(split_, forcing_.hints, world_);
  undo_writes();
  return *communicator_;
}

void Channel::apply_writes() {
  if (!forcing_.writes.empty()) undo_ = vendor_->write(forcing_.writes);
}

// A variable that took a new value takes its old one back. If it did not, every later case would
// be measured under a false name, so ending the process is right.
void Channel::undo_writes() noexcept {
  try {
    if (!undo_.empty()) vendor_->write(std::exchange(undo_, {}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    std::abort();
  }
}

}  // namespace collscope::mpi
