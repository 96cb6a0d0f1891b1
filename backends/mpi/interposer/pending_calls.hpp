// The nonblocking and persistent calls that have been started and are not yet complete.
#pragma once

#include "mpi/interposer/comm_resources.hpp"
#include "mpi/interposer/operands.hpp"
#include "shm/posted_call.hpp"

namespace collscope::interposer {

/// An operand that outlives the application's datatype.
class KeptOperand {
 public:
  explicit KeptOperand(const Operand& operand);
  const Operand& operator*() const { return operand_; }

 private:
  Operand operand_;
  std::shared_ptr<MPI_Datatype> type_;
};

struct SplitArguments {
  shm::PostedResult result;
  KeptOperand input;
  KeptOperand output;
  std::uint64_t fingerprint;
  /// Its errors are returned.
  MPI_Comm self;
};

/// Starts a call through a mailbox, without waiting. Returns a generalized request.
MPI_Request start_posted(const std::shared_ptr<PostOffice>& office,
                         const SplitArguments& arguments);
/// Starts a reduction for which the library's `iallgather` brings the inputs. It is slow, and
/// serves only to give the bits that the same call gets through a mailbox.
MPI_Request start_gathered(decltype(MPI_Iallgather)* iallgather, MPI_Comm comm,
                           const SplitArguments& arguments);

// Any thread may call these at any time.

/// Completes the calls whose inputs have all come. Now and then it lets the library make progress.
void advance_pending_calls();
/// Whether any of the requests is one of ours that is not complete.
bool has_pending_call(std::span<const MPI_Request> requests);

}  // namespace collscope::interposer
