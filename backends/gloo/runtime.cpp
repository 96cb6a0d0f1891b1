// The start and end of a launch that has no MPI.
#include <gloo/config.h>
#include <gloo/transport/tcp/device.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include <fmt/format.h>

#include "executor/transport_team.hpp"
#include "gloo/collectives.hpp"
#include "gloo/conformance.hpp"
#include "rendezvous/peer_watch.hpp"
#include "shm/node_call.hpp"
#include "shm/node_group.hpp"
#include "support/drain.hpp"
#include "support/exit_code.hpp"

namespace collscope::gloo_runtime {
namespace {

// Ranks leave a barrier over TCP tens of microseconds apart, which would swamp the times of
// `shm/*`. So those of a node then line up once more in shared memory.
class AligningTeam final : public executor::TransportTeam {
 public:
  explicit AligningTeam(const Mesh& mesh) : TransportTeam(mesh, executor::all_ranks(mesh.size())) {}

  void align_through(shm::NodeGroup& group, const Mesh& mesh, const Placement& placement) {
    try {
      shm::Node& node = group.node(mesh, placement);
      on_node_ =
          shm::prepare_on_node(node, {.collective = Collective::barrier, .ranks = node.size()},
                               Datatype::uint8, Op::sum, {});
      spans_nodes_ = placement.nodes() > 1;
    } catch (const Unsupported&) {
      return;  // Then `shm/*` is skipped too, and says why.
    }
  }

  void barrier() override {
    if (spans_nodes_) TransportTeam::barrier();
    if (on_node_) on_node_->run({});
  }

 private:
  std::unique_ptr<Prepared> on_node_;
  bool spans_nodes_ = true;
};

// Ends this rank once another has gone. Gloo cannot be left to notice that: it never wakes a send
// that is in its queue when the connection closes, and a rank may also wait in shared memory.
class Lifeline {
 public:
  explicit Lifeline(rendezvous::Star star)
      : rank_(star.rank()), watch_(std::move(star), [this](const std::string& message) {
          fmt::print(stderr, "error: rank {}: {}\n", rank_, message);
          end_process();
        }) {}

  void leave() { watch_.leave(); }

  // Gloo's own errors name no rank, so the watch gets a moment in which to name the one lost first.
  void abort(int exit_code) {
    exit_code_ = exit_code;
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    end_process();
  }

 private:
  void end_process() const {
    support::drain(stderr);
    _exit(exit_code_);
  }

  int rank_;
  std::atomic<int> exit_code_ = support::exit_stopped;
  rendezvous::PeerWatch watch_;
};

class GlooBootstrap final : public backend::Bootstrap {
 public:
  GlooBootstrap(Catalogue catalogue, std::unique_ptr<Mesh> mesh, std::shared_ptr<Lifeline> lifeline)
      : catalogue_(std::move(catalogue)),
        lifeline_(std::move(lifeline)),
        mesh_(std::move(mesh)),
        team_(*mesh_),
        placement_(executor::placement_by_label(team_, shm::node_label())) {
    team_.align_through(harness_memory_, *mesh_, placement_);
  }

  // A rank that closed its pairs early would make the others' last messages fail. The bootstrap of
  // the whole launch outlives those of its groups, and so is the one that waits.
  ~GlooBootstrap() override {
    if (lifeline_.use_count() == 1) lifeline_->leave();
  }

  measure::Team& team() override { return team_; }
  const Placement& placement() const override { return placement_; }
  const Catalogue& catalogue() const override { return catalogue_; }

  executor::Peers& peers(Split split) override {
    if (split.groups == 1) return *mesh_;
    std::unique_ptr<Mesh>& known = groups_[split];
    if (known) return *known;
    const int ranks = team_.size() / split.groups;
    std::vector<int> members = executor::all_ranks(ranks);
    for (int& it : members)
      it = split.world_rank(split.seat_of(team_.rank(), ranks).group, it, ranks);
    return *(known = mesh_->among(members));
  }

  std::unique_ptr<Bootstrap> among(const std::vector<int>& members) override {
    return std::make_unique<GlooBootstrap>(catalogue_, mesh_->among(members), lifeline_);
  }

  void abort(int exit_code) override { lifeline_->abort(exit_code); }

  Refusal refuse_device_memory() const override { return "Gloo takes host memory"; }

 private:
  Catalogue catalogue_;
  std::shared_ptr<Lifeline> lifeline_;
  std::unique_ptr<Mesh> mesh_;
  std::map<Split, std::unique_ptr<Mesh>> groups_;
  shm::NodeGroup harness_memory_;
  AligningTeam team_;
  Placement placement_;
};

class GlooRuntime final : public backend::Runtime {
 public:
  Catalogue identify() const override {
    Catalogue identity;
    identity.library = gloo_library_name;
    identity.build =
        fmt::format("{}.{}.{}", GLOO_VERSION_MAJOR, GLOO_VERSION_MINOR, GLOO_VERSION_PATCH);
    identity.family = LibraryFamily::gloo;
    identity.launcher = "torchrun --no-python";
    return identity;
  }

  std::unique_ptr<backend::Bootstrap> start(Purpose /*purpose*/) const override {
    std::signal(SIGPIPE, SIG_IGN);  // Gloo writes to sockets that a dead rank has closed.
    const rendezvous::JobVariables job = rendezvous::read_job_variables();
    rendezvous::Star star(job);
    gloo::transport::tcp::attr place{};
    place.hostname = star.own_address();
    std::shared_ptr<Lifeline> lifeline;
    // The watch starts once the addresses are out, so that it also covers Gloo's connecting.
    auto mesh = std::make_unique<Mesh>(
        Network{gloo::transport::tcp::CreateDevice(place), job.join_timeout},
        executor::all_ranks(job.size), job.rank, [&](const std::vector<std::string>& texts) {
          std::vector<std::string> received = star.exchange(texts);
          lifeline = std::make_shared<Lifeline>(std::move(star));
          return received;
        });
    return std::make_unique<GlooBootstrap>(catalogue(), std::move(mesh), std::move(lifeline));
  }

  int run_conformance(const std::string& directory) const override {
    const std::unique_ptr<backend::Bootstrap> bootstrap = start(Purpose::timing);
    try {
      return try_rules(*bootstrap, directory);
    } catch (const std::exception& error) {
      fmt::print(stderr, "error: {}\n", error.what());
      bootstrap->abort(support::exit_stopped);
      throw;
    }
  }
};

const backend::BackendRegistration registration("library", gloo_entries, open_gloo_backend);

}  // namespace
}  // namespace collscope::gloo_runtime

const collscope::backend::Runtime& collscope::backend::runtime() {
  static const gloo_runtime::GlooRuntime only;
  return only;
}
