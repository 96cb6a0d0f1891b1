#include "driver/failure_attribution.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "model/helper_ranks.hpp"
#include "site/launch_output.hpp"
#include "support/text.hpp"

namespace collscope::driver {
namespace {

using Kind = Ending::Kind;

// A full disk fails launches in many ways, and takes their messages with it.
void require_space(const results::LaunchDirectory& directory) {
  const fs::path trial = directory.path() / "space";
  support::replace_file(trial, std::string(1 << 16, '\0'));
  fs::remove(trial);
}

void record_failure(const EndedLaunch& launch, int id, const Ending& ending) {
  const Case& which = launch.plan.cases.at(id);
  // One kill may be an accident. A second, of the same case, is the kernel's verdict on its memory.
  // An agent stands for a device, whose death is a result.
  const bool is_excused = ending.kind == Kind::killed &&
                          launch.history.cases[id].interruptions == 0 &&
                          launch.batch.helpers.role != HelperRanks::Role::agents;
  const Outcome outcome{ending.kind == Kind::hung         ? Status::timeout
                        : ending.kind == Kind::deadlocked ? Status::error
                                                          : Status::crashed,
                        ending.reason};
  is_excused ? results::mark_case(launch.directory, id, results::Mark::interrupted)
             : results::commit_failure(launch.directory, id, outcome);
  spdlog::warn("{} ({}): {}; see {}", which.algorithm, describe(which.call),
               is_excused ? "killed from outside, and tried again" : name_of(outcome.status),
               launch.directory.log().string());
}

// One bad combination of settings must not cost the others their allocation.
void fail_to_start(const EndedLaunch& launch, const Ending& ending) {
  const plan::Batch& batch = launch.batch;
  const auto is_measured = [&](int id) { return !launch.history.cases[id].rounds.empty(); };
  if (batch.settings.empty() || std::ranges::any_of(batch.cases, is_measured)) {
    throw MachineError(fmt::format("a launch did not start ({}); {}",
                                   ending.reason.substr(0, ending.reason.find(':')),
                                   quote_output(launch.directory)));
  }
  const std::string output = support::read_file(launch.directory.log(), 0, 1 << 16).value_or("");
  const Outcome outcome{Status::error,
                        fmt::format("the library does not start with these settings: {}",
                                    fmt::join(site::telling_lines(output, 3), " "))};
  for (const int id : launch.cases) results::commit_failure(launch.directory, id, outcome);
  spdlog::warn("{}; see {}", outcome.reason, launch.directory.log().string());
}

}  // namespace

LaunchOutcome settle_launch(const EndedLaunch& launch, const Ending& ending) {
  const results::LaunchReader& reader = launch.reader;
  const std::size_t done = reader.cases_done();
  if (ending.kind == Kind::stopped || done < launch.cases.size()) require_space(launch.directory);
  if (ending.kind == Kind::refused &&
      std::ranges::all_of(launch.history.cases,
                          [](const results::CaseHistory& c) { return c.rounds.empty(); })) {
    throw InputError(ending.reason);
  }
  if (ending.kind == Kind::stopped || ending.kind == Kind::refused) {
    throw MachineError(ending.reason);
  }
  if (done >= launch.cases.size()) {
    if (ending.kind == Kind::crashed) {
      spdlog::warn("a launch failed after its last case; see {}", launch.directory.log().string());
    }
    return LaunchOutcome::progress;
  }
  if (launch.batch.observes && ending.kind != Kind::killed) {
    spdlog::warn(
        "the untimed pass failed, so {} unverified; see {}",
        support::plural(std::ssize(launch.cases) - static_cast<Count>(done), "case") + " will stay",
        launch.directory.log().string());
    return LaunchOutcome::given_up;
  }
  if (const std::optional<int> culprit = reader.running_case(); culprit && !launch.batch.observes) {
    record_failure(launch, *culprit, ending);
    return LaunchOutcome::progress;
  }
  if (!reader.header() && ending.kind != Kind::killed && ending.kind != Kind::hung) {
    fail_to_start(launch, ending);
    return LaunchOutcome::progress;
  }
  spdlog::warn("a launch ended between cases ({}); going on in a new one", ending.reason);
  return done > 0 ? LaunchOutcome::progress : LaunchOutcome::fruitless;
}

}  // namespace collscope::driver
