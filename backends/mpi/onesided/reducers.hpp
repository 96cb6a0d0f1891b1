// An allreduce in the style of SwitchML (Sapio et al., NSDI 2021): workers stream pieces to
// reducers, which know nothing of each other, and get the sums back. Each worker sends and receives
// its vector once.
#pragma once

#include "mpi/onesided/helpers.hpp"

namespace collscope::mpi {

class Reducers final : public Helpers {
 public:
  explicit Reducers(const Division& division);

  void serve() override;
  void release() override;

  /// On a worker.
  std::unique_ptr<Prepared> prepare(const Call& call, Count piece_bytes, int window) const;

 private:
  /// The workers, and then the reducers.
  Communicator comm_;
  int workers_;
};

}  // namespace collscope::mpi
