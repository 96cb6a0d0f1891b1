// From a case's name to a fabric, or to the reducers.
#include <algorithm>

#include "formats/exchange/algorithm_files.hpp"
#include "model/helper_ranks.hpp"
#include "mpi/onesided/agents.hpp"
#include "mpi/onesided/background.hpp"
#include "mpi/onesided/fabric.hpp"
#include "mpi/onesided/reducers.hpp"

namespace collscope {
namespace {

class OnFabric final : public Implementation {
 public:
  OnFabric(const Case& which, Fabric& fabric, const Placement& placement, int rank)
      : name_(which.algorithm),
        fabric_(fabric),
        placement_(placement),
        rank_(rank),
        with_fences_(name_.starts_with("rma/fence")) {
    if (has_schedules(name_)) chosen_.emplace(choose_algorithm(which));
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
                               1000 * offload_parameter(name_, "busy"));
    }
    if (!chosen_) return fabric_.collective(call, nullptr);
    const Schedule schedule = chosen_->build(call, placement_, rank_);
    return fabric_.collective(call, &schedule);
  }

  void enter() override { fabric_.enter(with_fences_); }
  void leave() noexcept override { fabric_.leave(with_fences_); }
  MemorySpace* space() const override { return &fabric_; }
  bool runs_as_named() const override {
    return name_ != default_algorithm && name_ != shmem_default;
  }

 private:
  std::string name_;
  Fabric& fabric_;
  const Placement& placement_;
  int rank_;
  bool with_fences_;
  std::optional<ChosenAlgorithm> chosen_;
};

class OnReducers final : public Implementation {
 public:
  OnReducers(std::string name, const Reducers& reducers)
      : name_(std::move(name)), reducers_(reducers) {}

  Refusal refuses(const Call& call) const override {
    return call.op == Op::avg ? refuse_reduction(call) : std::nullopt;
  }
  std::unique_ptr<Prepared> prepare(const Call& call) override {
    return reducers_.prepare(call, offload_parameter(name_, "piece"),
                             static_cast<int>(offload_parameter(name_, "window")));
  }
  bool runs_as_named() const override { return true; }

 private:
  std::string name_;
  const Reducers& reducers_;
};

class MpiOffloads final : public Offloads {
 public:
  MpiOffloads(std::shared_ptr<Channel> channel, const Placement& placement, Helpers* helpers)
      : channel_(std::move(channel)), placement_(placement), helpers_(helpers) {}

  std::unique_ptr<Implementation> make(const Case& which) override {
    const std::string& name = which.algorithm;
    if (name.starts_with(in_network))
      return std::make_unique<OnReducers>(name, helpers_as<Reducers>());
    const bool is_shmem = name.starts_with(shmem_default);
    std::unique_ptr<Fabric>& fabric = runs_on_agents(name) ? agents_ : is_shmem ? shmem_ : windows_;
    if (!fabric) {
      fabric = runs_on_agents(name) ? make_agent_fabric(channel_, helpers_as<Agents>())
               : is_shmem           ? make_shmem_fabric(channel_)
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

std::unique_ptr<Offloads> make_offloads(std::shared_ptr<Channel> channel,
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

void swap_landings(MPI_Comm comm, const Landings& own, Landings& theirs) {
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

}  // namespace collscope
