#include "runner/launch.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "config/experiment.hpp"
#include "driver/by_hand.hpp"
#include "host/cpus.hpp"
#include "host/system_info.hpp"
#include "measure/link_probe.hpp"
#include "model/algorithm_id.hpp"
#include "model/helper_ranks.hpp"
#include "model/hopeless.hpp"
#include "plan/call_cost.hpp"
#include "runner/agreement.hpp"
#include "runner/gpus.hpp"
#include "runner/launch_recorder.hpp"
#include "runner/metadata.hpp"
#include "support/random.hpp"
#include "support/text.hpp"

namespace collscope::runner {
namespace {

// What the buffers of a node's ranks may take of its free memory; the library needs some too.
constexpr double usable_memory_share = 0.8;

// Rank 0 reads for all, since thousands of ranks opening one file stall a parallel file system.
Assignment share_assignment(measure::Team& team, const results::LaunchDirectory& launch) {
  std::string manifest_text;
  std::string order_text;
  agree_on(team, [&] {
    if (team.rank() != 0) return;
    results::Manifest manifest =
        results::RunDirectory(launch.path().parent_path().parent_path()).read_manifest();
    const results::LaunchOrder order = launch.read_order();
    std::vector<Case> cases;
    cases.reserve(order.cases.size());
    for (const int id : order.cases) cases.push_back(manifest.cases.at(id));
    manifest.cases = std::move(cases);
    manifest.skipped.clear();
    manifest.seed = support::mix(manifest.seed, launch.number()) >> 11U;
    manifest_text = to_json(manifest);
    order_text = to_json(order);
  });
  return {results::parse_manifest(team.broadcast(manifest_text, 0)),
          results::parse_order(team.broadcast(order_text, 0))};
}

void require_job_shape(backend::Bootstrap& bootstrap, site::JobShape shape) {
  if (driver::fits(shape, bootstrap.placement())) return;
  throw InputError(fmt::format(
      "asked for {}, but the launcher started {} on {}; check that it belongs to {}",
      describe(shape), support::plural(bootstrap.team().size(), "rank"),
      support::plural(bootstrap.placement().nodes(), "node"), bootstrap.catalogue().library));
}

class Launch {
 public:
  Launch(backend::Bootstrap& bootstrap, const results::LaunchDirectory& directory, Assignment work,
         bool observes)
      : bootstrap_(bootstrap),
        team_(bootstrap.team()),
        work_(std::move(work)),
        observes_(observes),
        log_(team_, work_.order.round) {
    const config::Experiment experiment =
        config::parse_experiment(work_.manifest.experiment, "manifest.json");
    method_ = experiment.method;
    if (team_.is_simulated() && method_.iterations == 0) method_.iterations = 1;
    if (work_.order.time_per_case_ns > 0) method_.time_per_case_ns = work_.order.time_per_case_ns;
    method_.duration_ns =
        work_.order.soak_ns > 0
            ? work_.order.soak_ns
            : method_.duration_ns / std::max<Count>(std::ssize(work_.order.cases), 1);
    hopeless_.emplace(experiment.method);
    take_gpus_if_needed(experiment);
    backends_.emplace(bootstrap, gpus_.library.get());
    agree_on(team_, [&] {
      for (std::size_t i = 0; i < work_.order.cases.size(); ++i) {
        const Case& which = work_.manifest.cases[i];
        require_job_shape(bootstrap_, site::JobShape::of(which.call));
        if (can_run(which)) {
          candidates_[which.call].push_back({work_.order.cases[i], which.algorithm,
                                             &backends_->implementation(which),
                                             work_.order.advice[i]});
          forecasts_[work_.order.cases[i]] = {which.algorithm + to_string(which.settings),
                                              work_.order.advice[i]};
        }
      }
    });
    const auto sharers =
        team_.is_simulated()
            ? team_.size()
            : bootstrap.placement().members(bootstrap.placement().node_of(team_.rank())).size();
    memory_bytes_ =
        static_cast<Count>(usable_memory_share * static_cast<double>(host::free_memory_bytes()) /
                           static_cast<double>(sharers));
    LaunchMetadata metadata = gather_metadata(bootstrap, work_, gpus_.library.get());
    if (gpus_.crowding) metadata.header.notes.push_back(*gpus_.crowding);
    // Where ranks share processors, their times say nothing of what is hopeless.
    may_skip_ = !team_.any(metadata.header.oversubscribed);
    rejection_ = team_.first_complaint(metadata.rejection);
    agree_on(team_, [&] {
      if (team_.rank() != 0) return;
      support::replace_file(directory.metadata(), metadata.json);
      log_.writer = std::make_unique<results::LaunchWriter>(directory, metadata.header);
    });
  }

  LaunchResult run() {
    bool is_stopped = false;
    try {
      observes_ ? observe_all() : time_all();
    } catch (const measure::BenchmarkStopped&) {
      is_stopped = true;
    }
    log_.write([](results::LaunchWriter& to) { to.flush(); });
    agree_on(team_, [&] {
      if (is_stopped || log_.write_error) {
        throw MachineError(log_.write_error.value_or("stopped by a signal"));
      }
    });
    return {log_.has_failure, gpus_.missing};
  }

 private:
  void take_gpus_if_needed(const config::Experiment& experiment) {
    const auto is_on_device = [](const Case& which) { return which.call.memory == Memory::device; };
    if (std::ranges::none_of(work_.manifest.cases, is_on_device)) return;
    gpus_ = take_gpus(gpu_request_for(team_, bootstrap_.placement(), experiment,
                                      work_.manifest.cases, observes_));
    if (!gpus_.library) return;
    if (gpus_.crowding) work_.is_crowded = true;
    agree_on(team_, [&] {
      const std::string& earlier = work_.order.gpu_library;
      if (earlier.empty() || earlier == gpus_.library->library()) return;
      throw InputError(
          fmt::format("the run was begun with {}, and this is {}; their times must not be mixed, "
                      "so load the old library again or start a new run",
                      earlier, gpus_.library->library()));
    });
  }

  bool can_run(const Case& which) const {
    return which.call.memory == Memory::host || gpus_.library;
  }

  // NCCL takes the GPU's memory as it goes, so that is asked anew for each call.
  measure::FingerprintContext memory_for(const Call& call) const {
    if (call.memory == Memory::host) return {team_, nullptr, memory_bytes_, host_memory()};
    measure::Device& device = gpus_.library->device();
    return {team_, nullptr, device.free_bytes(), device};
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
    std::unique_ptr<measure::GlobalClock> clock;
    if (method_.phases || method_.sync == Sync::window) {
      clock = std::make_unique<measure::GlobalClock>(team_);
    }
    if (method_.phases) log_.links = measure::probe_links(team_, bootstrap_.placement());
    const std::int64_t start_ns = team_.now_ns();
    std::uint64_t benchmark = 0;
    for (const auto& [call, candidates] : candidates_) {
      const measure::FingerprintContext memory = memory_for(call);
      if (call.background.is_busy()) bootstrap_.disturb(call.background);
      for (std::vector<measure::Candidate> left = without_hopeless(call, candidates);
           !left.empty();) {
        MemorySpace* space = left.front().implementation->space();
        const auto others = std::stable_partition(
            left.begin(), left.end(),
            [&](const measure::Candidate& it) { return it.implementation->space() == space; });
        measure::run_interleaved_benchmark({team_, log_, method_, memory.memory_bytes, start_ns,
                                            space != nullptr ? *space : memory.space, clock.get()},
                                           call, {left.begin(), others},
                                           support::mix(work_.manifest.seed, benchmark++));
        left.erase(left.begin(), others);
      }
      if (call.background.is_busy()) bootstrap_.disturb({});
      for (const auto& [id, least_ns] : std::exchange(log_.least_call_ns, {})) {
        hopeless_->note(call, forecasts_.at(id), least_ns);
      }
    }
  }

  // Commits those that it leaves out.
  std::vector<measure::Candidate> without_hopeless(const Call& call,
                                                   const std::vector<measure::Candidate>& all) {
    if (!may_skip_) return all;
    std::vector<HopelessFilter::Forecast> forecasts;
    forecasts.reserve(all.size());
    for (const measure::Candidate& it : all) forecasts.push_back(forecasts_.at(it.case_id));
    const std::vector<Refusal> reasons = hopeless_->judge(call, forecasts);
    std::vector<measure::Candidate> kept;
    for (std::size_t i = 0; i < all.size(); ++i) {
      // A case that cannot run at all has a better reason to give.
      if (reasons[i] && !all[i].implementation->refuses(call)) {
        log_.commit(all[i].case_id, {Status::skipped, reasons[i].value_or("")}, {});
      } else {
        kept.push_back(all[i]);
      }
    }
    return kept;
  }

  // Beside what was asked for, the untimed pass runs the library's other algorithms, except those
  // that have failed or would take very long. A large launch also leaves out those in which one
  // rank has far more peers or rounds than in the default.
  bool may_compare(const Case& reference) const {
    constexpr double longest_ns = 1e9;
    const std::string name =
        fmt::format("{} {}", name_of(reference.call.collective), reference.algorithm);
    const Case usual{reference.call, default_algorithm};
    const int nodes = bootstrap_.placement().nodes();
    if (std::ranges::count(work_.order.avoided, name) > 0 ||
        (team_.size() > method_.traffic_ranks &&
         plan::work_of(reference, nodes).messages > 8 * plan::work_of(usual, nodes).messages)) {
      return false;
    }
    return plan::model_call_ns(reference, nodes) <
           std::max(longest_ns, 10 * plan::model_call_ns(usual, nodes));
  }

  // Cases whose traffic is compared are observed together. One whose library logs goes alone.
  void observe_all() {
    std::map<std::tuple<Call, Settings, std::string>, std::vector<std::size_t>> groups;
    for (std::size_t i = 0; i < work_.order.cases.size(); ++i) {
      const Case& which = work_.manifest.cases[i];
      const bool is_compared =
          abilities_of(which.algorithm).observed == Abilities::Observed::by_traffic;
      if (can_run(which))
        groups[{which.call, which.settings, is_compared ? "" : which.algorithm}].push_back(i);
    }
    for (const auto& [key, positions] : groups) {
      measure::begin_case(team_, log_, work_.order.cases[positions.front()]);
      std::vector<Case> cases;
      for (const std::size_t i : positions) cases.push_back(work_.manifest.cases[i]);
      const Call& call = cases.front().call;
      measure::FingerprintContext context = memory_for(call);
      context.may_compare = [this](const Case& it) { return may_compare(it); };
      context.heartbeat = [this, id = work_.order.cases[positions.front()]] { log_.begin(id); };
      const std::vector<Observation> seen =
          backends_->serving(cases.front()).observe(context, cases);
      for (std::size_t k = 0; k < positions.size(); ++k) {
        log_.observe(work_.order.cases[positions[k]], call, seen[k]);
      }
    }
  }

  backend::Bootstrap& bootstrap_;
  measure::Team& team_;
  Assignment work_;
  Method method_;
  bool observes_;
  Gpus gpus_;
  std::optional<backend::Backends> backends_;
  std::map<Call, std::vector<measure::Candidate>> candidates_;
  std::map<int, HopelessFilter::Forecast> forecasts_;
  std::optional<HopelessFilter> hopeless_;
  bool may_skip_ = false;
  Count memory_bytes_ = 0;
  std::optional<std::string> rejection_;
  LaunchRecorder log_;
};

}  // namespace

LaunchResult run_launch(backend::Bootstrap& bootstrap, const results::LaunchDirectory& launch,
                        bool observes) {
  measure::Team& everyone = bootstrap.team();
  const Placement& placement = bootstrap.placement();
  Assignment work = share_assignment(everyone, launch);
  const HelperRanks helpers = work.order.helpers;
  if (helpers.is_empty()) return Launch(bootstrap, launch, std::move(work), observes).run();
  std::vector<int> computing;
  agree_on(everyone, [&] { computing = helpers.computing_ranks(placement); });
  const int node = placement.node_of(everyone.rank());
  work.is_crowded =
      everyone.any(std::ssize(placement.members(node)) > host::detect_cpus().machine_cores);

  LaunchResult result;
  std::optional<std::string> failure;
  std::int64_t exit_code = 0;
  bootstrap.divide(helpers.role, computing, [&](backend::Bootstrap& team) {
    try {
      result = Launch(team, launch, std::move(work), observes).run();
    } catch (const AgreedFailure& agreed) {
      failure = agreed.what();
      exit_code = agreed.exit_code;
    }
  });
  everyone.max({&exit_code, 1});
  if (const auto first = everyone.first_complaint(failure))
    throw AgreedFailure(*first, static_cast<int>(exit_code));
  return result;
}

}  // namespace collscope::runner
