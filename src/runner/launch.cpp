#include "runner/launch.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "config/experiment.hpp"
#include "host/cpus.hpp"
#include "host/environment.hpp"
#include "host/system_info.hpp"
#include "measure/link_probe.hpp"
#include "model/helper_ranks.hpp"
#include "model/nccl_names.hpp"
#include "runner/agreement.hpp"
#include "runner/gpus.hpp"
#include "runner/launch_recorder.hpp"
#include "runner/metadata.hpp"
#include "runner/world.hpp"
#include "support/random.hpp"

namespace collscope {
namespace {

// What the buffers of a node's ranks may take of its free memory; the library needs some too.
constexpr double usable_memory_share = 0.8;

// Rank 0 reads for all, since thousands of ranks opening one file stall a parallel file system.
Assignment share_assignment(Team& team, const LaunchDirectory& launch) {
  std::string manifest_text;
  std::string order_text;
  agree_on(team, [&] {
    if (team.rank() != 0) return;
    Manifest manifest = RunDirectory(launch.path().parent_path().parent_path()).read_manifest();
    const LaunchOrder order = launch.read_order();
    std::vector<Case> cases;
    cases.reserve(order.cases.size());
    for (const int id : order.cases) cases.push_back(manifest.cases.at(id));
    manifest.cases = std::move(cases);
    manifest.skipped.clear();
    manifest.seed = mix(manifest.seed, launch.number()) >> 11U;
    manifest_text = to_json(manifest);
    order_text = to_json(order);
  });
  return {parse_manifest(team.broadcast(manifest_text, 0)),
          parse_order(team.broadcast(order_text, 0))};
}

class Launch {
 public:
  Launch(MpiBackend& backend, const LaunchDirectory& directory, Assignment work, bool observes)
      : backend_(backend),
        team_(backend.team()),
        work_(std::move(work)),
        method_(parse_experiment(work_.manifest.experiment, "manifest.json").method),
        observes_(observes),
        log_(team_, work_.order.round) {
    if (team_.is_simulated() && method_.iterations == 0) method_.iterations = 1;
    if (work_.order.time_per_case_ns > 0) method_.time_per_case_ns = work_.order.time_per_case_ns;
    take_gpus_if_needed();
    agree_on(team_, [&] {
      for (std::size_t i = 0; i < work_.order.cases.size(); ++i) {
        const Case& which = work_.manifest.cases[i];
        require_allocation(backend_, JobShape::of(which.call));
        if (can_run(which)) {
          rivals_[which.call].push_back({work_.order.cases[i], which.algorithm, &serving(which)});
        }
      }
    });
    const auto sharers =
        team_.is_simulated()
            ? team_.size()
            : backend.placement().members(backend.placement().node_of(team_.rank())).size();
    memory_bytes_ =
        static_cast<Count>(usable_memory_share * static_cast<double>(free_memory_bytes()) /
                           static_cast<double>(sharers));
    const LaunchMetadata metadata = gather_metadata(backend, work_, gpus_.backend.get());
    rejection_ = team_.first_complaint(metadata.rejection);
    agree_on(team_, [&] {
      if (team_.rank() != 0) return;
      replace_file(directory.metadata(), metadata.json);
      log_.writer = std::make_unique<LaunchWriter>(directory, metadata.header);
    });
  }

  LaunchResult run() {
    bool is_stopped = false;
    try {
      observes_ ? observe_all() : time_all();
    } catch (const BenchmarkStopped&) {
      is_stopped = true;
    }
    log_.write([](LaunchWriter& to) { to.flush(); });
    agree_on(team_, [&] {
      if (is_stopped || log_.write_error) {
        throw MachineError(log_.write_error.value_or("stopped by a signal"));
      }
    });
    return {log_.has_failure, gpus_.missing};
  }

 private:
  void take_gpus_if_needed() {
    const auto is_on_device = [](const Case& which) { return which.call.memory == Memory::device; };
    if (std::ranges::none_of(work_.manifest.cases, is_on_device)) return;
    const auto registers = [](const Case& which) {
      return which.algorithm.find(":registered=1") != std::string::npos;
    };
    // Well before the watchdog would end the whole launch.
    const std::int64_t deadline_ns = method_.timeout_ns / 2;
    gpus_ = take_gpus({team_, backend_.placement(), deadline_ns, observes_,
                       environment_variable("COLLSCOPE_SHARE_GPU") == "1",
                       std::ranges::any_of(work_.manifest.cases, registers)});
    if (!gpus_.backend) return;
    backend_.use_device(gpus_.backend->device());
    agree_on(team_, [&] {
      const std::string& earlier = work_.order.gpu_library;
      if (earlier.empty() || earlier == gpus_.backend->library()) return;
      throw InputError(
          fmt::format("the run was begun with {}, and this is {}; their times must not be mixed, "
                      "so load the old library again or start a new run",
                      earlier, gpus_.backend->library()));
    });
  }

  bool can_run(const Case& which) const {
    return which.call.memory == Memory::host || gpus_.backend;
  }

  Implementation& serving(const Case& which) const {
    return runs_on_nccl(which.algorithm) ? gpus_.backend->implementation(which)
                                         : backend_.implementation(which);
  }

  // NCCL takes the GPU's memory as it goes, so that is asked anew for each call.
  FingerprintContext room_for(const Call& call, TrafficMeter* meter = nullptr) const {
    if (call.memory == Memory::host) return {team_, meter, memory_bytes_, host_memory()};
    Device& device = gpus_.backend->device();
    return {team_, meter, device.free_bytes(), device};
  }

  void time_all() {
    if (rejection_) {
      for (const int id : work_.order.cases) log_.commit(id, {Status::error, *rejection_}, {});
      return;
    }
    for (std::size_t i = 0; gpus_.shortage && i < work_.order.cases.size(); ++i) {
      if (!can_run(work_.manifest.cases[i])) {
        log_.commit(work_.order.cases[i], {Status::skipped, *gpus_.shortage}, {});
      }
    }
    std::unique_ptr<GlobalClock> clock;
    if (method_.phases || method_.sync == Sync::window) {
      clock = std::make_unique<GlobalClock>(team_);
    }
    if (method_.phases) log_.links = probe_links(team_, backend_.placement());
    const std::int64_t start_ns = team_.now_ns();
    std::uint64_t contest = 0;
    for (const auto& [call, rivals] : rivals_) {
      const FingerprintContext room = room_for(call);
      if (call.background.is_busy()) backend_.disturb(call.background);
      for (std::vector<Candidate> left = rivals; !left.empty();) {
        MemorySpace* space = left.front().implementation->space();
        const auto others = std::stable_partition(
            left.begin(), left.end(),
            [&](const Candidate& it) { return it.implementation->space() == space; });
        run_interleaved_benchmark({team_, log_, method_, room.memory_bytes, start_ns,
                                   space != nullptr ? *space : room.space, clock.get()},
                                  call, {left.begin(), others},
                                  mix(work_.manifest.seed, contest++));
        left.erase(left.begin(), others);
      }
      if (call.background.is_busy()) backend_.disturb({});
    }
  }

  void observe_all() {
    const std::unique_ptr<TrafficMeter> meter = backend_.make_meter();
    std::map<std::pair<Call, Settings>, std::vector<std::size_t>> alike;
    for (std::size_t i = 0; i < work_.order.cases.size(); ++i) {
      const Case& which = work_.manifest.cases[i];
      if (!can_run(which)) continue;
      if (!runs_on_nccl(which.algorithm)) {
        alike[{which.call, which.settings}].push_back(i);
        continue;
      }
      begin_case(team_, log_, work_.order.cases[i]);
      const Observation seen = observe_nccl(room_for(which.call), which, *gpus_.backend);
      log_.observe(work_.order.cases[i], which.call, seen);
    }
    for (const auto& [key, positions] : alike) observe_alike(positions, meter.get());
  }

  void observe_alike(const std::vector<std::size_t>& positions, TrafficMeter* meter) {
    const Case& first = work_.manifest.cases[positions.front()];
    begin_case(team_, log_, work_.order.cases[positions.front()]);
    std::vector<FingerprintTarget> subjects;
    subjects.reserve(positions.size());
    for (const std::size_t i : positions) {
      subjects.push_back(backend_.specimen(work_.manifest.cases[i]));
    }
    std::vector<FingerprintTarget> references;
    if (meter != nullptr) references = backend_.references(first);
    std::erase_if(references, [&](const FingerprintTarget& reference) {
      return std::ranges::count(
                 work_.order.avoided,
                 fmt::format("{} {}", name_of(first.call.collective), reference.name)) > 0;
    });
    const std::vector<Observation> seen =
        observe(room_for(first.call, meter), first.call, subjects, references);
    for (std::size_t k = 0; k < positions.size(); ++k) {
      log_.observe(work_.order.cases[positions[k]], first.call, seen[k]);
    }
  }

  MpiBackend& backend_;
  Team& team_;
  Assignment work_;
  Method method_;
  bool observes_;
  Gpus gpus_;
  std::map<Call, std::vector<Candidate>> rivals_;
  Count memory_bytes_ = 0;
  std::optional<std::string> rejection_;
  LaunchRecorder log_;
};

}  // namespace

LaunchResult run_launch(MpiBackend& backend, const LaunchDirectory& launch, bool observes) {
  Assignment work = share_assignment(backend.team(), launch);
  const HelperRanks aside = work.order.aside;
  if (aside.is_empty()) return Launch(backend, launch, std::move(work), observes).run();
  std::vector<int> computing;
  agree_on(backend.team(), [&] { computing = aside.computing_ranks(backend.placement()); });
  const int node = backend.placement().node_of(backend.team().rank());
  const bool is_crowded = backend.team().any(std::ssize(backend.placement().members(node)) >
                                             detect_cpus().machine_cores);
  work.is_crowded = is_crowded;

  LaunchResult result;
  std::optional<std::string> failure;
  std::int64_t exit_code = 0;
  backend.divide(aside.role, computing, [&] {
    try {
      result = Launch(backend, launch, std::move(work), observes).run();
    } catch (const AgreedFailure& agreed) {
      failure = agreed.what();
      exit_code = agreed.exit_code;
    }
  });
  backend.team().max({&exit_code, 1});
  if (const auto first = backend.team().first_complaint(failure))
    throw AgreedFailure(*first, static_cast<int>(exit_code));
  return result;
}

}  // namespace collscope
