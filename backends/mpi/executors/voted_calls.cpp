// Our algorithms as the preload library runs them, so that a tuning's gains include the cost of
// the vote or the request.

#include "model/algorithm_id.hpp"
#include "mpi/bootstrap/mpi_bootstrap.hpp"
#include "mpi/executors/call_vote.hpp"
#include "mpi/executors/generalized_request.hpp"
#include "shm/node_group.hpp"

namespace collscope::mpi {
namespace {

class VotedCall final : public Prepared {
 public:
  VotedCall(std::unique_ptr<Prepared> call, Ballot ballot, bool uses_node, CallVote vote,
            MPI_Comm comm)
      : call_(std::move(call)),
        ballot_(ballot),
        uses_node_(uses_node),
        vote_(std::move(vote)),
        comm_(comm) {}

  Count scratch_bytes() const override { return call_->scratch_bytes(); }
  void run(const Buffers& buffers) override {
    if (!vote_.run(*call_, buffers, ballot_, uses_node_, comm_))
      throw std::logic_error("the ranks disagree about a call");
  }

 private:
  std::unique_ptr<Prepared> call_;
  Ballot ballot_;
  bool uses_node_;
  CallVote vote_;
  MPI_Comm comm_;
};

// A nonblocking call has no vote, but the application waits for it through a request.
class RequestedCall final : public SplitCall {
 public:
  explicit RequestedCall(std::unique_ptr<Prepared> call) : call_(std::move(call)) {}

  Count scratch_bytes() const override { return call_->scratch_bytes(); }
  void bind(const Buffers& buffers) override { call_->bind(buffers); }
  void start(const Buffers& buffers) override {
    call_->start(buffers);
    request_.emplace();
  }
  void test() override { call_->test(); }
  void wait() override {
    call_->wait();
    MPI_Request handle = request_.value().handle();
    request_->complete();
    check_mpi(
        MPI_Wait(&handle, MPI_STATUS_IGNORE));  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
  }

 private:
  std::unique_ptr<Prepared> call_;
  std::optional<GeneralizedRequest> request_;
};

class Voting final : public Implementation {
 public:
  Voting(std::unique_ptr<Implementation> algorithm, std::string name, MpiBootstrap& bootstrap)
      : algorithm_(std::move(algorithm)),
        name_(std::move(name)),
        uses_node_(AlgorithmId(name_).family == "shm"),
        bootstrap_(bootstrap) {}

  Refusal refuses(const Call& call) const override { return algorithm_->refuses(call); }
  bool runs_as_named() const override { return algorithm_->runs_as_named(); }
  void enter() override { algorithm_->enter(); }
  void leave() noexcept override { algorithm_->leave(); }

  std::unique_ptr<Prepared> prepare(const Call& call) override {
    std::unique_ptr<Prepared> prepared = algorithm_->prepare(call);
    if (call.mode != Mode::blocking) return std::make_unique<RequestedCall>(std::move(prepared));
    const int rank = bootstrap_.peers(call.split).rank();
    return std::make_unique<VotedCall>(
        std::move(prepared), ballot_of(call, call.problem(), rank, name_), uses_node_,
        vote_for(call), bootstrap_.channel({}, call.split)->communicator().get());
  }

 private:
  // Across nodes, the preload library has shared memory only if some rule needs it.
  CallVote vote_for(const Call& call) {
    const Placement placement =
        placement_of_group(bootstrap_.placement(), call, bootstrap_.team().rank());
    executor::Peers& peers = bootstrap_.peers(call.split);
    try {
      const bool has_node = placement.nodes() == 1 || uses_node_;
      return {has_node ? &peers.attribute<shm::NodeGroup>().node(peers, placement) : nullptr, peers,
              placement, MPI_Allreduce};
    } catch (const Unsupported&) {
      return {nullptr, peers, placement, MPI_Allreduce};
    }
  }

  std::unique_ptr<Implementation> algorithm_;
  std::string name_;
  bool uses_node_;
  MpiBootstrap& bootstrap_;
};

}  // namespace

std::unique_ptr<Implementation> MpiBootstrap::as_preloaded(
    std::unique_ptr<Implementation> algorithm, const Case& which) {
  return std::make_unique<Voting>(std::move(algorithm), which.algorithm, *this);
}

}  // namespace collscope::mpi
