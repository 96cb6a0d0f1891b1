#include "mpi/onesided/offloads.hpp"

#include <algorithm>

#include "formats/exchange/algorithm_files.hpp"
#include "model/algorithm_id.hpp"
#include "model/helper_ranks.hpp"
#include "mpi/onesided/agents.hpp"
#include "mpi/onesided/fabric.hpp"
#include "mpi/onesided/reducers.hpp"

namespace collscope::mpi {
namespace {

constexpr Count default_piece_bytes = 64 << 10;
constexpr int default_window = 8;

class OnFabric final : public Implementation {
 public:
  OnFabric(const Case& which, Fabric& fabric, const Placement& placement, int rank)
      : id_(which.algorithm),
        fabric_(fabric),
        placement_(placement),
        rank_(rank),
        with_fences_(id_.name == "fence" && id_.family == "rma") {
    if (id_.abilities().has_schedules) chosen_.emplace(exchange::choose_algorithm(which));
  }

  Refusal refuses(const Call& call) const override {
    if (call.op == Op::avg) return refuse_reduction(call);
    if (call.collective == Collective::accumulate && call.ranks == 1) return "it takes two ranks";
    if (call.collective == Collective::spmm && call.datatype != Datatype::float32)
      return "the matrices hold float32";
    return chosen_ ? chosen_->refuses(call) : std::nullopt;
  }

  std::unique_ptr<Prepared> prepare(const Call& call) override {
    if (is_one_sided(call.collective)) {
      return prepare_one_sided(call, rank_, fabric_.access(call, with_fences_),
                               1000 * id_.number("busy", 0));
    }
    if (!chosen_) return fabric_.collective(call, nullptr);
    const Schedule schedule = chosen_->build(call, placement_, rank_);
    return fabric_.collective(call, &schedule);
  }

  void enter() override { fabric_.enter(with_fences_); }
  void leave() noexcept override { fabric_.leave(with_fences_); }
  MemorySpace* space() const override { return &fabric_; }
  bool runs_as_named() const override {
    return id_.abilities().has_schedules || id_.name != default_algorithm;
  }

 private:
  AlgorithmId id_;
  Fabric& fabric_;
  const Placement& placement_;
  int rank_;
  bool with_fences_;
  std::optional<ChosenAlgorithm> chosen_;
};

class OnReducers final : public Implementation {
 public:
  OnReducers(AlgorithmId id, const Reducers& reducers) : id_(std::move(id)), reducers_(reducers) {}

  Refusal refuses(const Call& call) const override {
    return call.op == Op::avg ? refuse_reduction(call) : std::nullopt;
  }
  std::unique_ptr<Prepared> prepare(const Call& call) override {
    return reducers_.prepare(call, id_.number("piece", default_piece_bytes),
                             static_cast<int>(id_.number("window", default_window)));
  }
  bool runs_as_named() const override { return true; }

 private:
  AlgorithmId id_;
  const Reducers& reducers_;
};

class MpiOffloads final : public backend::Backend {
 public:
  MpiOffloads(std::shared_ptr<Channel> channel, const Placement& placement, Helpers* helpers)
      : channel_(std::move(channel)), placement_(placement), helpers_(helpers) {}

  std::unique_ptr<Implementation> implementation(const Case& which) override {
    const AlgorithmId id(which.algorithm);
    const HelperRanks::Role role = HelperRanks::of({{}, which.algorithm}).role;
    if (role == HelperRanks::Role::reducers)
      return std::make_unique<OnReducers>(id, helpers_as<Reducers>());
    const bool on_agents = role == HelperRanks::Role::agents;
    const bool is_shmem = id.family == "shmem";
    std::unique_ptr<Fabric>& fabric = on_agents ? agents_ : is_shmem ? shmem_ : windows_;
    if (!fabric) {
      fabric = on_agents  ? make_agent_fabric(channel_, helpers_as<Agents>())
               : is_shmem ? make_shmem_fabric(channel_)
                          : make_window_fabric(channel_);
    }
    return std::make_unique<OnFabric>(which, *fabric, placement_, channel_->world_rank());
  }

 private:
  template <class Kind>
  Kind& helpers_as() const {
    if (auto* helpers = dynamic_cast<Kind*>(helpers_)) return *helpers;
    throw Unsupported("this launch has no ranks set aside for it");
  }

  std::shared_ptr<Channel> channel_;
  const Placement& placement_;
  Helpers* helpers_;
  std::unique_ptr<Fabric> windows_;
  std::unique_ptr<Fabric> shmem_;
  std::unique_ptr<Fabric> agents_;
};

}  // namespace

std::vector<Catalogue::Entry> offload_entries() {
  using enum Collective;
  using enum Parameter::Kind;
  const Parameter busy{"busy", integer,
                       "0",    "microseconds for which the target computes, and calls no library",
                       0,      10'000'000};
  // Open MPI 4.1 crashes at the end if its osc/rdma was loaded beside OpenSHMEM.
  const std::vector<std::string> shmem_environment{std::string(shmem_variable) + "=1",
                                                   "OMPI_MCA_osc=^rdma"};
  std::vector<Catalogue::Entry> entries{
      {allreduce,
       "offload/in_network",
       "pieces streamed to reducer ranks, which return the sums",
       {{"reducers", integer, "1", "further ranks on each node that sum the pieces", 1, 1024},
        {"piece", size, "64KiB", "the bytes of a piece", 8, 1 << 30},
        {"window", integer, std::to_string(default_window), "the pieces that a rank has under way",
         1, 4096}}}};
  for (const Collective it : one_sided_operations) {
    std::vector<Parameter> parameters(it == spmm ? 0 : 1, busy);
    entries.push_back({it, "rma/passive", "the same as default", parameters, {}, true});
    entries.push_back({it, "rma/fence", "MPI, between fences", parameters});
    if (it == accumulate) continue;
    if (has_shmem())
      entries.push_back({it, "shmem/default", "OpenSHMEM", parameters, shmem_environment});
    parameters.push_back(abilities_of("ref/any@agent").parameters.front());
    entries.push_back({it, "offload/agent", "posted to an agent rank", parameters});
  }
  for (const Collective it : {allreduce, allgather, alltoall, bcast, barrier}) {
    if (has_shmem())
      entries.push_back({it, "shmem/default", "OpenSHMEM's own choice", {}, shmem_environment});
  }
  return entries;
}

std::unique_ptr<backend::Backend> make_offloads(std::shared_ptr<Channel> channel,
                                                const Placement& placement, Helpers* helpers) {
  return std::make_unique<MpiOffloads>(std::move(channel), placement, helpers);
}

std::unique_ptr<Helpers> make_helpers(HelperRanks::Role role, const Division& division) {
  constexpr std::uint64_t most_registered_bytes = std::uint64_t{64} << 30U;
  if (role == HelperRanks::Role::agents)
    return std::make_unique<Agents>(division, most_registered_bytes);
  if (role == HelperRanks::Role::reducers) return std::make_unique<Reducers>(division);
  return make_background(division);
}

void swap_landings(MPI_Comm comm, const offload::Landings& own, offload::Landings& theirs) {
  constexpr int landing_tag = 3;
  std::vector<MPI_Request> requests;
  for (auto& [peer, places] : theirs) {
    check_mpi(MPI_Irecv(places.data(), static_cast<int>(places.size()), MPI_UINT64_T, peer,
                        landing_tag, comm, &requests.emplace_back()));
  }
  for (const auto& [peer, places] : own) {
    check_mpi(MPI_Isend(places.data(), static_cast<int>(places.size()), MPI_UINT64_T, peer,
                        landing_tag, comm, &requests.emplace_back()));
  }
  check_mpi(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
}

}  // namespace collscope::mpi
