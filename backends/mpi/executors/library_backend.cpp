#include "mpi/executors/library_backend.hpp"

#include <dlfcn.h>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/environment.hpp"
#include "model/algorithm_id.hpp"
#include "mpi/bootstrap/mpi_bootstrap.hpp"
#include "mpi/executors/compositions.hpp"
#include "mpi/executors/native_call.hpp"
#include "mpi/executors/point_to_point.hpp"
#include "support/shared_library.hpp"
#include "support/units.hpp"

namespace collscope::mpi {
namespace {

using measure::FingerprintTarget;
using measure::TrafficMeter;

bool links_another_mpi(const std::string& file) {
  const void* theirs = dlsym(support::load_library(file), "PMPI_Init");
  return theirs != nullptr && theirs != dlsym(RTLD_DEFAULT, "PMPI_Init");
}

Choice choice_of(const Case& which) {
  const AlgorithmId id(which.algorithm);
  Choice choice{which.call.collective, id.name, {}, which.call.mode == Mode::nonblocking};
  for (const auto& [parameter, value] : id.parameters()) {
    choice.parameters[parameter] = static_cast<int>(support::parse_size_bytes(value));
  }
  return choice;
}

bool is_in_environment(const std::string& variable) {
  const auto equals = variable.find('=');
  return host::environment_variable(variable.substr(0, equals).c_str()) ==
         variable.substr(equals + 1);
}

class LibraryBackend final : public backend::Backend {
 public:
  explicit LibraryBackend(MpiBootstrap& bootstrap) : bootstrap_(bootstrap) {}

  std::unique_ptr<Implementation> implementation(const Case& which) override {
    if (which.call.memory == Memory::device) {
      if (const Refusal reason = bootstrap_.refuse_device_memory()) throw Unsupported(*reason);
    }
    if (abilities_of(which.algorithm).is_forced) return make_forced(which, false);
    const CvarWrites writes = writes_for(which.settings);
    if (is_point_to_point(which.call.collective))
      return make_point_to_point(bootstrap_.channel(writes, which.call.split));
    if (const std::string symbol = plugin_symbol(which); !symbol.empty()) {
      if (catalogue_.is_simulated() && links_another_mpi(which.file)) {
        throw Unsupported(
            "it is built with a real MPI library; for a simulation, build it with smpicc");
      }
      // It has a communicator of its own, so that stray messages cannot reach another candidate.
      return std::make_unique<NativeCollective>(
          bootstrap_.private_channel(writes, which.call.split),
          support::find_symbol(which.file, symbol));
    }
    if (const std::string& why = bootstrap_.library().changed_default; !why.empty()) {
      throw Unsupported(
          why + ", so forcing mpi/* in this launch changes the default; use `collscope run`");
    }
    const std::shared_ptr<Channel> channel = bootstrap_.channel(writes, which.call.split);
    if (auto composition = make_composition(which.algorithm, channel)) return composition;
    return std::make_unique<NativeCollective>(channel);
  }

  // The cases' traffic is compared with that of every algorithm that could be behind them.
  std::vector<Observation> observe(const measure::FingerprintContext& given,
                                   const std::vector<Case>& cases) override {
    if (!meter_) meter_ = make_meter();
    measure::FingerprintContext context = given;
    context.meter = meter_->get();
    targeted_.clear();
    std::vector<FingerprintTarget> subjects;
    subjects.reserve(cases.size());
    for (const Case& which : cases) subjects.push_back(target(which));

    std::vector<FingerprintTarget> references;
    Case reference = cases.front();
    const bool compares = (context.meter != nullptr || shows_sum_order(reference.call)) &&
                          !host::environment_variable(proving_variable);
    for (const Catalogue::Entry& entry : catalogue_.entries) {
      reference.algorithm = entry.name;
      // An algorithm that is forced for the whole launch would only be compared with itself.
      if (!compares || entry.collective != reference.call.collective ||
          AlgorithmId(entry.name).family != "mpi" || entry.only_by_name ||
          !entry.environment_for(reference.call.mode).empty() ||
          !vendor_.is_reference(choice_of(reference))) {
        continue;
      }
      const bool is_asked_for = std::ranges::any_of(subjects, [&](const FingerprintTarget& it) {
        return without_parameters(it.name) == entry.name || it.substitute == entry.name;
      });
      if (is_asked_for || context.may_compare(reference)) references.push_back(target(reference));
    }
    return measure::observe(context, reference.call, subjects, references);
  }

 private:
  FingerprintTarget target(const Case& which) {
    const auto keep = [&](bool strict, const auto& make) {
      std::unique_ptr<Implementation>& known = targeted_[{which.algorithm, strict}];
      if (!known) known = backend::or_refusing(make);
      return known.get();
    };
    FingerprintTarget target{which.algorithm, keep(false, [&] { return implementation(which); })};
    if (catalogue_.family == LibraryFamily::openmpi) {
      const CvarWrites plain{.hints = preferring_component("tuned,libnbc")};
      std::unique_ptr<Implementation>& known = targeted_[{"", false}];
      if (!known)
        known = std::make_unique<NativeCollective>(bootstrap_.channel(plain, which.call.split));
      target.without_components = known.get();
    }
    if (!abilities_of(which.algorithm).is_forced) return target;
    target.strict = keep(true, [&] { return make_forced(which, true); });
    for (const Catalogue::Entry& entry : catalogue_.entries) {
      if (entry.collective == which.call.collective && entry.sum_order != SumOrder::unknown) {
        target.known_orders.emplace_back(entry.name, entry.sum_order);
      }
    }
    const Engagement under_its_settings(*target.implementation);
    const std::string substitute = vendor_.substitute(choice_of(which), which.call);
    if (!substitute.empty()) target.substitute = "mpi/" + substitute;
    return target;
  }

  // Some traffic can bypass a meter, such as MPICH's own shared memory. A rank tries it on the next
  // rank of its node, where that would show. The result is null unless every rank's meter works.
  std::unique_ptr<TrafficMeter> make_meter() {
    std::unique_ptr<TrafficMeter> meter = vendor_.make_meter();
    const Placement& placement = bootstrap_.placement();
    measure::Team& team = bootstrap_.team();
    const std::vector<int>& node = placement.members(placement.node_of(team.rank()));
    const std::size_t local = placement.local_rank(team.rank());
    const Communicator comm;
    if (meter) meter->start();
    check_mpi(MPI_Sendrecv(nullptr, 0, MPI_BYTE, node[(local + 1) % node.size()], 0, nullptr, 0,
                           MPI_BYTE, node[(local + node.size() - 1) % node.size()], 0, comm.get(),
                           MPI_STATUS_IGNORE));
    const bool is_blind = team.any(!meter || (meter->stop() == 0 && node.size() > 1));
    if (is_blind || !meter) return nullptr;
    if (!host::environment_variable(large_launch_variable)) meter->learn_peers();
    return meter;
  }

  // A `strict` one fails where the library would fall back, and is null if it has no such mode.
  std::unique_ptr<Implementation> make_forced(const Case& which, bool strict) {
    const Catalogue::Entry* entry = catalogue_.find(which.call.collective, which.algorithm);
    if (entry == nullptr) {
      throw Unsupported("the library on the compute nodes does not have this algorithm");
    }
    const std::vector<std::string>& environment = entry->environment_for(which.call.mode);
    if (!std::ranges::all_of(environment, is_in_environment)) {
      throw Unsupported(fmt::format("it needs a launch of its own with {}; use `collscope run`",
                                    fmt::join(environment, " ")));
    }
    const Choice choice = choice_of(which);
    CvarWrites writes = writes_for(which.settings);
    vendor_.force(choice, writes);
    if (strict && !vendor_.forbid_fallback(choice, writes)) return nullptr;
    return std::make_unique<NativeCollective>(
        bootstrap_.channel(writes, which.call.split), nullptr,
        [this, choice, entry](const Call& call) -> Refusal {
          if (call.ranks == 1) return "with one rank, the library has no algorithm to choose";
          const Placement group = placement_of_group(bootstrap_.placement(), call, 0);
          if (Refusal reason = entry->refuses(call, group.nodes())) return reason;
          if (entry->nodes == Catalogue::Entry::Nodes::several &&
              group.fewest_members() * group.nodes() != group.ranks()) {
            return "it needs the same number of ranks on every node";
          }
          return vendor_.refuses(choice, call);
        });
  }

  CvarWrites writes_for(const Settings& settings) const {
    CvarWrites all;
    for (const auto& [name, value] : settings) {
      if (!catalogue_.varies_within_launch(name) || value == library_default) continue;
      const Variable& variable = catalogue_.variables.at(name);
      all.writes.emplace_back(vendor_.control_variable(name),
                              static_cast<int>(std::stoll(
                                  variable.expected_reading(value).value_or(value), nullptr, 0)));
      all.at_creation = all.at_creation || variable.scope == Scope::communicator;
    }
    return all;
  }

  MpiBootstrap& bootstrap_;
  const MpiVendor& vendor_ = *bootstrap_.library().vendor;
  const Catalogue& catalogue_ = bootstrap_.catalogue();
  std::optional<std::unique_ptr<TrafficMeter>> meter_;
  // An algorithm that is both a subject and a reference is run once.
  std::map<std::pair<std::string, bool>, std::unique_ptr<Implementation>> targeted_;
};

}  // namespace

// The one-sided defaults are listed even where they cannot run, so that the plan can say why.
std::vector<Catalogue::Entry> library_entries() {
  std::vector<Catalogue::Entry> entries = composition_entries();
  for (const Collective operation : one_sided_operations) {
    entries.push_back({operation, default_algorithm, "MPI, with a passive target and a flush"});
  }
  for (const Collective operation : point_to_point_operations)
    entries.push_back({operation, default_algorithm, "MPI's sends and receives"});
  return entries;
}

std::unique_ptr<backend::Backend> open_library_backend(backend::Bootstrap& bootstrap,
                                                       backend::GpuLibrary* /*gpu*/) {
  return std::make_unique<LibraryBackend>(dynamic_cast<MpiBootstrap&>(bootstrap));
}

}  // namespace collscope::mpi
