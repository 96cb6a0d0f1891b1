#include "mpi/implementations.hpp"

#include <dlfcn.h>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/exchange/algorithm_files.hpp"
#include "host/environment.hpp"
#include "model/algorithm_name.hpp"
#include "model/shm_names.hpp"
#include "mpi/executors/compositions.hpp"
#include "mpi/executors/executor.hpp"
#include "mpi/executors/native_call.hpp"
#include "mpi/executors/voted_calls.hpp"
#include "schedule/registry.hpp"
#include "support/shared_library.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

// Open MPI and MPICH from 4.1 have the first call, MPICH 4.0 the second, and the vendors a switch.
bool is_cuda_aware(Family family) {
  if (family == Family::craympich) return environment_variable("MPICH_GPU_SUPPORT_ENABLED") == "1";
  if (family == Family::intelmpi) return environment_variable("I_MPI_OFFLOAD").value_or("0") != "0";
  if (void* query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support")) {
    return reinterpret_cast<int (*)()>(query)() != 0;
  }
  int is_supported = 0;
  constexpr int cuda = 0;
  if (void* query = dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support")) {
    reinterpret_cast<int (*)(int, int*)>(query)(cuda, &is_supported);
  }
  return is_supported != 0;
}

bool links_another_mpi(const std::string& file) {
  const void* theirs = dlsym(load_library(file), "PMPI_Init");
  return theirs != nullptr && theirs != dlsym(RTLD_DEFAULT, "PMPI_Init");
}

class Reference final : public OnChannel {
 public:
  /// `device` is null for host memory.
  Reference(ChosenAlgorithm chosen, const Placement& world, std::shared_ptr<Channel> channel,
            Device* device, Pace pace)
      : OnChannel(std::move(channel)),
        chosen_(std::move(chosen)),
        world_(world),
        device_(device),
        pace_(pace) {}

  Refusal refuses(const Call& call) const override {
    if (pace_ == Pace::overlapped && device_ != nullptr) return "@overlap takes host memory";
    return call.op == Op::avg && device_ == nullptr ? refuse_reduction(call)
                                                    : chosen_.refuses(call);
  }
  std::unique_ptr<Prepared> prepare(const Call& call) override {
    const Communicator& comm = communicator();
    const Schedule schedule = chosen_.build(call, world_, world_rank());
    if (call.mode != Mode::blocking) return prepare_resumable(schedule, call, comm.get());
    return device_ != nullptr ? prepare_schedule(schedule, call, comm, *device_)
                              : prepare_schedule(schedule, call.datatype, call.op, comm.get(),
                                                 longest_message_bytes, pace_);
  }
  bool runs_as_named() const override { return true; }

 private:
  ChosenAlgorithm chosen_;
  const Placement& world_;
  Device* device_;
  Pace pace_;
};

class Unavailable final : public Implementation {
 public:
  explicit Unavailable(std::string reason) : reason_(std::move(reason)) {}
  Refusal refuses(const Call& /*call*/) const override { return reason_; }
  std::unique_ptr<Prepared> prepare(const Call& /*call*/) override {
    throw std::logic_error(reason_);
  }

 private:
  std::string reason_;
};

Choice choice_of(const Case& which) {
  const AlgorithmName name = parse_algorithm_name(which.algorithm);
  Choice choice{which.call.collective, name.base.substr(forced_prefix.size()), {}};
  for (const auto& [parameter, value] : name.parameters) {
    choice.parameters[parameter] = static_cast<int>(parse_size_bytes(value));
  }
  return choice;
}

bool is_in_environment(const std::string& variable) {
  const auto equals = variable.find('=');
  return environment_variable(variable.substr(0, equals).c_str()) == variable.substr(equals + 1);
}

}  // namespace

Implementation* Implementations::find(const Case& which, bool strict) {
  const auto [entry, is_new] =
      made_.try_emplace({which.call.collective, which.algorithm, which.settings, which.call.split,
                         which.call.memory, strict});
  if (is_new && which.call.memory == Memory::device && !is_cuda_aware(catalogue_.family)) {
    entry->second = std::make_unique<Unavailable>(
        fmt::format("{} is not CUDA-aware here; use a build that is, or nccl/* and ref/*@nccl",
                    catalogue_.library));
  } else if (is_new) {
    entry->second =
        which.algorithm.starts_with(forced_prefix) ? make_forced(which, strict) : make(which);
  }
  return entry->second.get();
}

FingerprintTarget Implementations::specimen(const Case& which) {
  FingerprintTarget specimen{which.algorithm, &serving(which)};
  if (!which.algorithm.starts_with(forced_prefix)) return specimen;
  specimen.strict = find(which, true);
  const Engagement under_its_settings(*specimen.implementation);
  const std::string substitute = dialect_.substitute(choice_of(which), which.call);
  if (!substitute.empty()) specimen.substitute = std::string(forced_prefix) + substitute;
  return specimen;
}

std::vector<FingerprintTarget> Implementations::references(const Case& which) {
  std::vector<FingerprintTarget> found;
  for (const Catalogue::Entry& entry : catalogue_.entries) {
    const Case reference{which.call, entry.name, "", which.library, which.settings};
    if (entry.collective == which.call.collective && entry.name.starts_with(forced_prefix) &&
        !entry.only_by_name && dialect_.is_reference(choice_of(reference))) {
      found.push_back(specimen(reference));
    }
  }
  return found;
}

std::unique_ptr<Implementation> Implementations::make(const Case& which) {
  const std::string& name = which.algorithm;
  const Split split = which.call.split;
  if (is_offloaded(which)) return make_offloaded(which);
  if (has_schedules(name) || name.starts_with(shm_prefix)) return make_own(which);
  const CvarWrites steering = steering_for(which.settings);
  if (const std::string symbol = plugin_symbol(which); !symbol.empty()) {
    if (catalogue_.is_simulated() && links_another_mpi(which.file)) {
      return std::make_unique<Unavailable>(
          "it is built with a real MPI library; for a simulation, build it with smpicc");
    }
    // On a communicator of its own, so that stray messages cannot reach a rival.
    return std::make_unique<NativeCollective>(
        std::make_shared<Channel>(dialect_.variables(), steering, split, world_),
        find_symbol(which.file, symbol));
  }
  if (!changed_default_.empty()) {
    return std::make_unique<Unavailable>(
        fmt::format("{}, so forcing mpi/* in this launch changes the default; use `collscope run`",
                    changed_default_));
  }
  if (auto composition = make_composition(name, channel(steering, split))) return composition;
  return std::make_unique<NativeCollective>(channel(steering, split));
}

std::unique_ptr<Implementation> Implementations::make_own(const Case& which) {
  const std::string& name = which.algorithm;
  const Split split = which.call.split;
  std::shared_ptr<Neighbourhood>& shared = neighbourhoods_[split];
  if (!shared) shared = std::make_shared<Neighbourhood>();
  const bool is_shm = !has_schedules(name);
  std::unique_ptr<Implementation> own;
  if (is_shm) {
    if (!which.file.empty()) load_algorithms(which.file);
    own = make_shared_memory(which, placement_, channel({}, split), shared);
  } else {
    own = std::make_unique<Reference>(
        choose_algorithm(which), placement_, channel({}, split),
        which.call.memory == Memory::device ? device_ : nullptr,
        name.find(overlap_executor) != std::string::npos ? Pace::overlapped : Pace::lockstep);
  }
  // A simulation has no shared memory, so there the vote within one node is taken to be free.
  if (!environment_variable(voting_variable) || which.call.memory == Memory::device ||
      (catalogue_.is_simulated() && placement_.nodes() == 1)) {
    return own;
  }
  return with_vote(std::move(own), is_shm, placement_, channel({}, split), shared);
}

std::unique_ptr<Implementation> Implementations::make_offloaded(const Case& which) {
  try {
    if (!lack_of_helpers.empty()) throw Unsupported(lack_of_helpers);
    if (!offloads_) offloads_ = make_offloads(channel({}, {}), placement_, helpers_);
    return offloads_->make(which);
  } catch (const Unsupported& reason) {
    return std::make_unique<Unavailable>(reason.what());
  }
}

std::unique_ptr<Implementation> Implementations::make_forced(const Case& which, bool strict) {
  const Catalogue::Entry* entry = catalogue_.find(which.call.collective, which.algorithm);
  if (entry == nullptr) {
    return std::make_unique<Unavailable>(
        "the library on the compute nodes does not have this algorithm");
  }
  if (!std::ranges::all_of(entry->environment, is_in_environment)) {
    return std::make_unique<Unavailable>(
        fmt::format("it needs a launch of its own with {}; use `collscope run`",
                    fmt::join(entry->environment, " ")));
  }
  const Choice choice = choice_of(which);
  CvarWrites steering = steering_for(which.settings);
  dialect_.force(choice, steering);
  if (strict && !dialect_.forbid_fallback(choice, steering)) return nullptr;
  return std::make_unique<NativeCollective>(
      channel(steering, which.call.split), nullptr, [this, choice](const Call& call) -> Refusal {
        if (call.ranks == 1) return "with one rank, the library has no algorithm to choose";
        return dialect_.refuses(choice, call);
      });
}

CvarWrites Implementations::steering_for(const Settings& settings) const {
  CvarWrites steering;
  for (const auto& [name, value] : settings) {
    if (!catalogue_.varies_within_launch(name) || value == library_default) continue;
    const Variable& variable = catalogue_.variables.at(name);
    steering.writes.emplace_back(
        name.substr(dialect_.environment_prefix().size()),
        static_cast<int>(std::stoll(variable.expected_reading(value).value_or(value), nullptr, 0)));
    steering.at_creation = steering.at_creation || variable.scope == Scope::communicator;
  }
  return steering;
}

std::shared_ptr<Channel> Implementations::channel(const CvarWrites& steering, Split split) {
  std::shared_ptr<Channel>& known = channels_[{steering, split}];
  if (!known) known = std::make_shared<Channel>(dialect_.variables(), steering, split, world_);
  return known;
}

}  // namespace collscope
