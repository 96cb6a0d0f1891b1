// SMPI as an MPI library: one with nothing to force, whose reductions must be charged.
#include <algorithm>

#include "cpu/reduce_kernels.hpp"
#include "model/simulation.hpp"
#include "mpi/bootstrap/mpi_bootstrap.hpp"
#include "mpi/executors/library_backend.hpp"
#include "simgrid/simulation.hpp"

namespace collscope::simulation {
namespace {

class SmpiVendor final : public mpi::MpiVendor {
 public:
  void describe(Catalogue& catalogue) const override {
    for (Catalogue::Entry& entry : catalogue.entries) {
      entry.summary = "SMPI's imitation of Open MPI's choice";
    }
  }
};

// SMPI's own operators take no simulated time, which would favour `default` over the schedules.
template <Op Operator>
void charged_reduction(void* in, void* in_out, int* count, MPI_Datatype* type) {
  const Datatype datatype = *std::ranges::find(all_datatypes, *type, mpi::mpi_datatype);
  auto* result = static_cast<std::byte*>(in_out);
  if (moves_data())
    cpu::reduce_kernel(datatype, Operator)(result, static_cast<std::byte*>(in), result, *count);
  charge_reduction(Count{*count} * size_bytes(datatype));
}

template <Op... Operators>
auto charged_operators() {
  const auto create = [](MPI_User_function* function) {
    MPI_Op op = MPI_OP_NULL;
    mpi::check_mpi(MPI_Op_create(function, 1, &op));
    return op;
  };
  return std::array{create(charged_reduction<Operators>)...};
}

MPI_Op charged_operator(Op op) {
  using enum Op;
  static const auto ops = charged_operators<sum, prod, min, max, band, bor, bxor>();
  return ops.at(static_cast<std::size_t>(op));
}

class SimulatedOps final : public executor::LocalOps {
 public:
  SimulatedOps(Datatype datatype, Op op) : executor::LocalOps(datatype, op), datatype_(datatype) {}

  void reduce(std::byte* to, const std::byte* left, const std::byte* right, Count count) override {
    if (moves_data()) executor::LocalOps::reduce(to, left, right, count);
    charge_reduction(count * size_bytes(datatype_));
  }
  void copy(std::byte* to, const std::byte* from, Count bytes) override {
    if (moves_data()) executor::LocalOps::copy(to, from, bytes);
    charge_copy(bytes);
  }

 private:
  Datatype datatype_;
};

class SimulatedBootstrap final : public mpi::MpiBootstrap {
 public:
  using mpi::MpiBootstrap::MpiBootstrap;

  std::unique_ptr<backend::Bootstrap> among(const std::vector<int>& members) override {
    return std::make_unique<SimulatedBootstrap>(*this, members);
  }
  void abort(int exit_code) override { end_simulation(exit_code); }

  // The ranks would not exist on a platform that was not taken.
  ReadBack read_back(const std::string& variable, const std::string& value) const override {
    const bool is_ours = std::ranges::any_of(
        simulation_settings, [&](const auto& it) { return variable == it.variable; });
    return is_ours ? ReadBack{ReadBack::State::confirmed, value} : ReadBack{};
  }
  std::unique_ptr<executor::LocalOps> host_ops(const Call& call) const override {
    return std::make_unique<SimulatedOps>(call.datatype, call.op);
  }
  // There is no shared memory, so the vote within one node is taken to be free.
  std::unique_ptr<Implementation> as_preloaded(std::unique_ptr<Implementation> algorithm,
                                               const Case& which) override {
    return placement().nodes() == 1 ? std::move(algorithm)
                                    : mpi::MpiBootstrap::as_preloaded(std::move(algorithm), which);
  }
  std::optional<backend::SimulatedHost> simulated_host() const override {
    return own_simulated_host();
  }
  void skip_data(bool skips) override { set_moves_data(!skips); }
};

struct SmpiSession : mpi::MpiLibrary {
  explicit SmpiSession(Catalogue identity)
      : mpi::MpiLibrary(std::move(identity), std::make_unique<SmpiVendor>()) {
    MPI_Init(nullptr, nullptr);
  }
  ~SmpiSession() { MPI_Finalize(); }
};

class SmpiRuntime final : public backend::Runtime {
 public:
  Catalogue identify() const override {
    // SMPI's MPI_ names need a running rank.
    Catalogue identity = mpi::identify_library(PMPI_Get_library_version);
    identity.library.replace(identity.library.size() - 1, 1, " (simulated)");
    return identity;
  }
  Catalogue catalogue() const override {
    return mpi::MpiLibrary(identify(), std::make_unique<SmpiVendor>()).catalogue;
  }
  std::unique_ptr<backend::Bootstrap> start(Purpose /*purpose*/) const override {
    auto session = std::make_shared<SmpiSession>(identify());
    return std::make_unique<SimulatedBootstrap>(
        std::move(session), std::make_unique<SimulatedTeam>(meeting_of_all_ranks()));
  }
  int run_ranks(const std::function<int()>& rank, int deadlock_exit_code) const override {
    mpi::use_operators(charged_operator);
    simulate_ranks(rank, deadlock_exit_code);
  }
  void check_world() const override { check_simulation(); }
};

const backend::BackendRegistration library_backend("library", mpi::library_entries,
                                                   mpi::open_library_backend);

}  // namespace
}  // namespace collscope::simulation

const collscope::backend::Runtime& collscope::backend::runtime() {
  static const simulation::SmpiRuntime only;
  return only;
}
