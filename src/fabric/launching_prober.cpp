#include "fabric/launching_prober.hpp"

#include <fcntl.h>

#include <algorithm>
#include <list>

#include <spdlog/spdlog.h>

#include "driver/watchdog.hpp"
#include "site/launcher.hpp"
#include "support/units.hpp"

namespace collscope::fabric {
namespace {

using Clock = std::chrono::steady_clock;

fs::path failure_file(const results::LaunchDirectory& launch) {
  return launch.path() / "failure.txt";
}

bool is_finished(const FabricOrder& order, const LaunchReport& report) {
  return !report.nodes.empty() &&
         order.first_round + std::ssize(report.rounds) >= order.end_round();
}

// A stored round must be the one that its order asks for, so that its nodes exist.
void keep_matching_rounds(const FabricOrder& order, std::vector<FabricRound>& rounds) {
  const auto matches = [&](int round) {
    const Matching pairs = order.pairs_of(order.first_round + round);
    if (rounds[round].size() != 2 * pairs.size()) return false;
    for (std::size_t i = 0; i < rounds[round].size(); ++i) {
      const PairReading& it = rounds[round][i];
      const NodePair expected = i % 2 == 0 ? pairs[i / 2] : pairs[i / 2].reversed();
      if (NodePair{it.from, it.to} != expected || it.latency_us <= 0 || it.bandwidth_gbs <= 0)
        return false;
    }
    return true;
  };
  int good = 0;
  while (good < std::ssize(rounds) && order.first_round + good < order.end_round() && matches(good))
    ++good;
  rounds.resize(good);
}

}  // namespace

// One launch, which is ended if it stops making progress.
class LaunchingProber::Running {
 public:
  Running(const FabricOrder& its_order, const results::LaunchDirectory& directory,
          const host::Command& command, std::chrono::nanoseconds timeout, LaunchReport& into)
      : order(its_order),
        launch(directory),
        report(into),
        timeout_(timeout),
        log_(directory.log(), O_WRONLY | O_CREAT | O_APPEND),
        process_(command, log_.descriptor(), log_.descriptor()) {}

  // Returns whether it has ended. Throws if the runner stopped in order, for which no node is to
  // blame.
  bool poll() {
    using Kind = driver::Ending::Kind;
    const std::optional<int> status = process_.poll();
    read_progress();
    if (!status && Clock::now() - sign_of_life_ <= allowance()) return false;
    process_.terminate();
    if (is_finished(order, report)) return true;
    if (!status) {
      report.failure =
          "no progress for " + support::format_time(static_cast<double>(timeout_.count()));
      return true;
    }
    const auto [kind, reason] = driver::diagnose_ending(launch, *status);
    if (kind == Kind::refused) throw InputError(reason);
    if (kind == Kind::stopped) throw MachineError(reason);
    report.failure = reason;
    return true;
  }

  const FabricOrder& order;
  const results::LaunchDirectory launch;
  LaunchReport& report;

 private:
  void read_progress() {
    const std::size_t before = report.nodes.size() + report.rounds.size();
    reader_.read_more(report.rounds);
    if (report.nodes.empty())
      report.nodes =
          results::read_fabric_nodes(launch).value_or(std::vector<results::FabricNode>{});
    if (report.nodes.size() + report.rounds.size() > before) sign_of_life_ = Clock::now();
  }

  // A large job takes long to start, and some libraries hang in MPI_Finalize.
  std::chrono::nanoseconds allowance() const {
    const std::chrono::milliseconds for_size(250 * order.nodes.size());
    if (is_finished(order, report)) return std::chrono::seconds(2) + for_size / 10;
    return report.nodes.empty() ? timeout_ + for_size : timeout_;
  }

  std::chrono::nanoseconds timeout_;
  support::File log_;
  host::Process process_;
  results::FabricReader reader_{launch};
  Clock::time_point sign_of_life_ = Clock::now();
};

LaunchingProber::LaunchingProber(const TestSpec& spec, const site::Site& site,
                                 const results::RunDirectory& test, host::StopSignals& signals)
    : spec_(spec), site_(site), test_(test), signals_(signals) {
  for (const results::LaunchDirectory& launch : test.launches())
    stored_.emplace(support::read_file(launch.path() / "order.json").value_or(""), launch);
}

bool LaunchingProber::can_choose_nodes() const {
  return site::can_choose_hosts(site_.libraries.front());
}

std::optional<LaunchReport> LaunchingProber::recall(const FabricOrder& order) {
  const std::string text = to_json(order);
  for (auto found = stored_.lower_bound(text); found != stored_.end() && found->first == text;) {
    const results::LaunchDirectory launch = found->second;
    found = stored_.erase(found);
    LaunchReport report{
        .nodes = results::read_fabric_nodes(launch).value_or(std::vector<results::FabricNode>{}),
        .failure = support::read_file(failure_file(launch))};
    std::vector<int> nodes;
    for (const results::FabricNode& it : report.nodes) nodes.push_back(it.node);
    std::ranges::sort(nodes);
    if (nodes != order.nodes) report.nodes.clear();
    if (!report.nodes.empty()) results::FabricReader(launch).read_more(report.rounds);
    keep_matching_rounds(order, report.rounds);
    const bool is_useful_part = !report.rounds.empty() && order.stage != roll_call_stage;
    if (!report.failure && !is_finished(order, report) && !is_useful_part) continue;
    if (report.failure) report.output = driver::quote_output(launch);
    note(order, launch, report);
    return report;
  }
  return std::nullopt;
}

host::Command LaunchingProber::command_for(const FabricOrder& order,
                                           const results::LaunchDirectory& launch) const {
  site::LaunchRequest request{.shape = {static_cast<int>(order.nodes.size()), 1},
                              .environment = spec_.environment,
                              .arguments = {"--fabric", fs::absolute(launch.path()).string()}};
  // A step on a dead node never ends, and would keep all later ones waiting for its processors.
  if (site::current_slurm_job()) request.environment.emplace_back("SLURM_OVERLAP=1");
  if (!site_.job || std::ssize(order.nodes) < site_.nodes) request.hosts = order.hosts;
  return site::launcher_command(site_, site_.libraries.front(), request);
}

void LaunchingProber::note(const FabricOrder& order, const results::LaunchDirectory& launch,
                           const LaunchReport& report) {
  if (order.stage != roll_call_stage && !report.rounds.empty()) latest_failures_.clear();
  if (report.failure) latest_failures_.push_back(launch);
}

std::vector<LaunchReport> LaunchingProber::launch(const std::vector<FabricOrder>& orders) {
  std::vector<LaunchReport> reports(orders.size());
  std::list<Running> running;
  for (std::size_t i = 0; i < orders.size(); ++i) {
    const FabricOrder& order = orders[i];
    if (std::optional<LaunchReport> stored = recall(order)) {
      reports[i] = std::move(*stored);
      continue;
    }
    if (signals_.received()) throw MachineError("stopped by a signal");
    if (running.empty()) {
      spdlog::info(
          "{}: {}", order.stage,
          order.stage == roll_call_stage
              ? support::plural(std::ssize(orders), "launch")
              : fmt::format("{} on {}",
                            support::plural(order.end_round() - order.first_round, "round"),
                            support::plural(std::ssize(order.nodes), "node")));
    }
    const results::LaunchDirectory launch = test_.add_launch();
    support::replace_file(launch.path() / "order.json", to_json(order));
    // A network file system would remember a look for a file that is not there yet.
    for (const fs::path& file : {launch.metadata(), launch.path() / "rounds.bin"})
      support::File(file, O_WRONLY | O_CREAT).flush();
    running.emplace_back(order, launch, command_for(order, launch),
                         std::chrono::nanoseconds(spec_.timeout_ns), reports[i]);
  }
  while (!running.empty()) {
    signals_.wait(std::chrono::milliseconds(250));
    if (signals_.received()) throw MachineError("stopped by a signal");
    running.remove_if([&](Running& it) {
      if (!it.poll()) return false;
      if (const std::optional<std::string>& failure = it.report.failure) {
        it.report.output = driver::quote_output(it.launch);
        support::replace_file(failure_file(it.launch), *failure);
      }
      note(it.order, it.launch, it.report);
      return true;
    });
  }
  return reports;
}

void LaunchingProber::forget_latest_failures() const {
  std::error_code ignored;
  for (const results::LaunchDirectory& launch : latest_failures_)
    fs::remove(failure_file(launch), ignored);
}

}  // namespace collscope::fabric
