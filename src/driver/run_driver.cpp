#include "driver/run_driver.hpp"

#include <algorithm>
#include <cmath>

#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "driver/failure_attribution.hpp"
#include "driver/pending_work.hpp"
#include "driver/progress.hpp"
#include "driver/run_lock.hpp"
#include "plan/forecast.hpp"
#include "site/runner_protocol.hpp"
#include "support/random.hpp"
#include "support/units.hpp"

namespace collscope::driver {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::nanoseconds;

class RunDriver {
 public:
  RunDriver(plan::Plan& plan, const site::Site& site, const results::RunDirectory& run,
            host::StopSignals& signals)
      : plan_(plan),
        method_(plan.experiment.method),
        site_(site),
        run_(run),
        signals_(signals),
        history_(results::read_history(run, run.read_manifest())),
        pending_(plan, history_) {}

  // Rounds come outermost, so that every case has some data before any has much. Algorithms that
  // keep hanging wait until all others are done, since each hang costs a whole timeout.
  void run() {
    for (const bool with_suspects : {false, true}) {
      with_suspects_ = with_suspects;
      const int last = plan_.only_round.value_or(plan_.rounds());
      for (int round = plan_.only_round.value_or(1); round <= last; ++round) {
        for (plan::Batch* batch : batches_in_order(round)) complete(*batch, round);
      }
    }
    if (missing_gpu_) throw MachineError(*missing_gpu_);
  }

 private:
  // After the first round the order is random, so that a drifting machine favours no setting. The
  // untimed passes close the first, when it is known which algorithms are safe to call.
  std::vector<plan::Batch*> batches_in_order(int round) {
    std::vector<plan::Batch*> order;
    for (plan::Batch& batch : plan_.batches) {
      if (round == 1 || !batch.observes) order.push_back(&batch);
    }
    if (round > 1) support::shuffle(order, support::mix(plan_.seed, round));
    return order;
  }

  std::vector<int> due(const plan::Batch& batch, int round) const {
    std::vector<int> cases = pending_.lacking(batch, round);
    const std::set<int> suspects = with_suspects_ ? std::set<int>{} : pending_.suspects();
    std::erase_if(cases, [&](int id) {
      return suspects.contains(id) || (batch.observes && unobservable_.contains(id));
    });
    return cases;
  }

  void complete(plan::Batch& batch, int round) {
    constexpr int most_fruitless_launches = 3;
    int fruitless = 0;
    failed_starts_ = 0;
    for (std::vector<int> cases; !(cases = due(batch, round)).empty();) {
      throw_if_told_to_stop();
      const results::LaunchDirectory directory = run_.add_launch();
      const LaunchOutcome outcome = launch(batch, round, cases, directory);
      if (outcome != LaunchOutcome::not_started) failed_starts_ = 0;
      if (outcome == LaunchOutcome::progress) fruitless = 0;
      if (outcome != LaunchOutcome::fruitless) continue;
      if (++fruitless == most_fruitless_launches) {
        throw MachineError(fmt::format("{} launches in a row ended with nothing measured; {}",
                                       fruitless, quote_output(directory)));
      }
      pause(batch, fruitless);
    }
  }

  // A busy controller or a node that is still clearing up the last step refuses a launch that it
  // takes a little later. Returns false once that has become unlikely.
  bool back_off(const plan::Batch& batch, const results::LaunchDirectory& directory) {
    const int most_tries = batch.simulated ? 1 : site_.job ? 6 : 3;
    if (++failed_starts_ >= most_tries) return false;
    spdlog::warn("a launch did not start, and is tried again ({} of {}); see {}",
                 failed_starts_ + 1, most_tries, directory.log().string());
    pause(batch, failed_starts_);
    return true;
  }

  // If not, the launcher or the scheduler is at fault, and no case must be blamed.
  bool starts_without_settings(const plan::Batch& batch) const {
    const host::Command command = site::launcher_command(site_, site_.library(batch.library),
                                                         {batch.job_shape, "", {}, {"--probe"}});
    return batch.simulated ||
           site::parse_probe(host::run_and_capture(command, longest_start(batch)).output)
               .has_value();
  }

  // A large job can take minutes to start, whatever the timeout of a case.
  std::chrono::seconds longest_start(const plan::Batch& batch) const {
    return std::chrono::seconds(120 + site_.nodes_for(batch.job_shape) / 2);
  }

  // Up to two calls lie between signs of life, and the forecast may be half the real time. The
  // untimed pass names only the first case of a call.
  nanoseconds allowance_for(const plan::Batch& batch, int id) const {
    double call_ns = plan_.forecast_ns.at(id);
    for (const int other : batch.observes ? batch.cases : std::vector<int>{}) {
      if (plan_.cases[other].call == plan_.cases[id].call && !history_.cases[other].is_settled()) {
        call_ns = std::max(call_ns, plan_.forecast_ns[other]);
      }
    }
    const Call& call = plan_.cases[id].call;
    if (is_between_two(call.collective)) call_ns *= method_.calls_per_sample(call);
    return nanoseconds(static_cast<std::int64_t>(std::min(4 * call_ns, 1e17)));
  }

  // The first pause is half as long as a start, and each is twice the last.
  void pause(const plan::Batch& batch, int failures) {
    const double pause_ns = std::min(std::ldexp(batch.start_up_ns, failures - 2), 60e9);
    const Clock::time_point end = Clock::now() + nanoseconds(static_cast<std::int64_t>(pause_ns));
    while (Clock::now() < end) {
      signals_.wait(std::chrono::milliseconds(50));
      throw_if_told_to_stop();
    }
  }

  // The pass goes on without the call at which it failed, unless it fails again and again.
  void leave_unobserved(const EndedLaunch& launch) {
    constexpr int most_failed_passes = 3;
    const std::optional<int> culprit = launch.reader.running_case();
    const bool gives_up = !culprit || ++failed_passes_[&launch.batch] == most_failed_passes;
    Count lost = 0;
    for (const int id : launch.cases) {
      if (launch.reader.observations().contains(id)) continue;
      if (!gives_up && plan_.cases[id].call != plan_.cases[*culprit].call) continue;
      unobservable_.insert(id);
      ++lost;
    }
    spdlog::warn("the untimed pass failed, so {} will stay unverified; see {}",
                 support::plural(lost, "case"), launch.directory.log().string());
  }

  LaunchOutcome launch(plan::Batch& batch, int round, const std::vector<int>& cases,
                       const results::LaunchDirectory& directory) {
    plan::refine_forecasts(plan_, history_);
    directory.write_order(order_for(batch, round, cases));
    progress_.start_launch(
        !plan_.purpose.empty() ? plan_.purpose + ", " + describe(batch, site_)
        : batch.observes
            ? "observing " + describe(batch, site_)
            : fmt::format("round {} of {}, {}", round, batch.simulated ? 1 : plan_.rounds(),
                          describe(batch, site_)),
        plan_.purpose.empty() ? std::optional(remainder(method_).time_ns) : std::nullopt);
    results::LaunchReader reader(directory);
    const Ending ending = watch(batch, cases.size(), directory, reader);
    progress_.clear();
    if (ending.kind == Ending::Kind::without_gpu) return leave_out_gpus(ending.reason);
    const EndedLaunch ended{plan_, history_, batch, cases, directory, reader};
    const LaunchOutcome outcome = settle_launch(ended, ending);
    if (outcome == LaunchOutcome::not_started && !back_off(batch, directory)) {
      batch.observes
          ? leave_unobserved(ended)
          : give_up_starting(ended, ending, [&] { return starts_without_settings(batch); });
    }
    if (outcome == LaunchOutcome::not_observed) leave_unobserved(ended);
    history_.add(directory);
    return outcome;
  }

  // Their cases stay pending, for a node that has GPUs.
  LaunchOutcome leave_out_gpus(const std::string& reason) {
    missing_gpu_ = reason;
    for (plan::Batch& batch : plan_.batches) {
      if (batch.memory == Memory::device) batch.cases.clear();
    }
    return LaunchOutcome::progress;
  }

  results::LaunchOrder order_for(const plan::Batch& batch, int round,
                                 const std::vector<int>& cases) const {
    results::LaunchOrder order{batch.observes ? 0 : round, batch.job_shape.ranks, cases,
                               batch.settings};
    order.gpu_library = history_.gpu_library;
    order.helpers = batch.helpers;
    if (method_.duration_ns > 0) order.soak_ns = plan_.soak_ns();
    if (site_.job) {
      order.job_id = site_.job->id;
      order.job_nodes = site_.job->node_list;
    }
    if (!batch.observes) order.advice = plan::advice_for(plan_, history_, cases);
    if (batch.observes) order.avoided = pending_.dangerous_algorithms(batch);
    if (plan_.only_round) order.time_per_case_ns = method_.time_per_case_ns;
    if (batch.observes || batch.simulated || plan_.experiment.budget_ns == 0 || order.soak_ns > 0)
      return order;
    Method briefest = method_;
    briefest.time_per_case_ns = 1;
    const std::int64_t share_ns =
        share_of_budget_ns(left_of_budget_ns(), remainder(briefest), method_);
    if (share_ns > 0) order.time_per_case_ns = share_ns;
    return order;
  }

  Ending watch(plan::Batch& batch, std::size_t cases, const results::LaunchDirectory& directory,
               results::LaunchReader& reader) {
    const Clock::time_point start = Clock::now();
    std::size_t noted = 0;
    bool has_started = false;
    const auto look = [&] {
      if (reader.header() && !std::exchange(has_started, true)) {
        progress_.advance(batch.start_up_ns);
        batch.start_up_ns = std::max(
            batch.start_up_ns, static_cast<double>(nanoseconds(Clock::now() - start).count()));
      }
      for (; noted < reader.records().size(); ++noted) {
        progress_.advance(
            plan::estimate_case_ns(plan_, batch, reader.records()[noted].case_id, method_));
      }
      progress_.refresh();
      // A launch that has only to exit is worth the wait, whatever the budget.
      if (reader.cases_done() < cases || signals_.received()) throw_if_told_to_stop();
    };
    const nanoseconds timeout(method_.timeout_ns);
    const nanoseconds start_up = longest_start(batch);
    const nanoseconds exit(static_cast<std::int64_t>(1e9 + 2 * batch.start_up_ns));
    const auto allowance = [&](int id) { return allowance_for(batch, id); };
    return watch_launch(plan::launch_command(site_, batch, directory), directory, reader,
                        {std::max(timeout, start_up), timeout, cases, exit, allowance}, signals_,
                        look);
  }

  PendingWork::Remainder remainder(const Method& method) const {
    PendingWork::Remainder total;
    for (const plan::Batch& batch : plan_.batches) {
      const PendingWork::Remainder part = pending_.remainder(batch, method);
      total.case_launches += part.case_launches;
      total.time_ns += part.time_ns;
    }
    return total;
  }

  double left_of_budget_ns() const {
    return static_cast<double>(plan_.experiment.budget_ns -
                               nanoseconds(Clock::now() - start_).count());
  }

  void throw_if_told_to_stop() {
    if (signals_.received()) throw MachineError("stopped by a signal");
    if (plan_.experiment.budget_ns > 0 && left_of_budget_ns() <= 0) {
      throw MachineError(
          fmt::format("the budget of {} is spent",
                      support::format_time(static_cast<double>(plan_.experiment.budget_ns))));
    }
  }

  plan::Plan& plan_;
  const Method& method_;
  const site::Site& site_;
  const results::RunDirectory& run_;
  host::StopSignals& signals_;
  results::History history_;
  PendingWork pending_;
  Progress progress_;
  Clock::time_point start_ = Clock::now();
  bool with_suspects_ = false;
  std::optional<std::string> missing_gpu_;
  // Of the batch in hand, in a row.
  int failed_starts_ = 0;
  std::map<const plan::Batch*, int> failed_passes_;
  std::set<int> unobservable_;
};

}  // namespace

std::optional<std::string> execute_plan(plan::Plan plan, const site::Site& site,
                                        const results::RunDirectory& run,
                                        host::StopSignals& signals) {
  try {
    std::map<site::JobShape, RunLock> locks;
    std::optional<std::string> left_out;
    std::erase_if(plan.batches, [&](const plan::Batch& batch) {
      const RunLock& lock = locks.try_emplace(batch.job_shape, run, batch.job_shape).first->second;
      if (lock.other_holder().empty()) return false;
      left_out = fmt::format("{} is measuring the cases of {}; wait for it to end",
                             lock.other_holder(), describe(batch.job_shape));
      return true;
    });
    RunDriver(plan, site, run, signals).run();
    return left_out;
  } catch (const MachineError& error) {
    return error.what();
  }
}

}  // namespace collscope::driver
