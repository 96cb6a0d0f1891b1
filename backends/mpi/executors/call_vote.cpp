#include "mpi/executors/call_vote.hpp"

#include "support/random.hpp"

namespace collscope::mpi {

std::uint64_t fingerprint_of(const Call& call) {
  const auto kind = static_cast<std::uint64_t>(call.root) << 32U |
                    static_cast<unsigned>(call.collective) << 24U |
                    static_cast<unsigned>(call.datatype) << 16U |
                    static_cast<unsigned>(call.op) << 8U | (call.in_place ? 1U : 0U);
  return support::mix(kind, call.count);
}

bool CallVote::run(Prepared& prepared, const Buffers& buffers, std::uint64_t fingerprint,
                   bool uses_node, MPI_Comm comm) {
  if (node_ == nullptr) {
    const auto value = static_cast<std::int64_t>(fingerprint >> 1U);
    if (!agree_by_messages(value, value, comm)) return false;
    prepared.run(buffers);
    return true;
  }
  try {
    node_->propose(fingerprint);
    if (!uses_node) node_->settle_vote();
    prepared.run(buffers);
    node_->settle_vote();
    return true;
  } catch (const shm::CallsDiffer&) {
    return false;
  }
}

void CallVote::veto(MPI_Comm comm) {
  if (node_ != nullptr) return node_->abstain();
  agree_by_messages(0, 1, comm);
}

bool CallVote::agree_by_messages(std::int64_t lowest, std::int64_t highest, MPI_Comm comm) {
  if (has_disagreed_) return false;
  const std::array own{-lowest, highest};
  std::array<std::int64_t, 2> all{};
  check_mpi(allreduce_(own.data(), all.data(), 2, MPI_INT64_T, MPI_MAX, comm));
  has_disagreed_ = -all[0] != all[1];
  return !has_disagreed_;
}

}  // namespace collscope::mpi
