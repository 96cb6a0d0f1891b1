#include "tune/tuner.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "driver/run_driver.hpp"
#include "driver/run_lock.hpp"
#include "host/system_info.hpp"
#include "model/algorithm_id.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "tune/confirm.hpp"
#include "tune/options.hpp"
#include "tune/publish.hpp"
#include "tune/rule_validation.hpp"
#include "tune/search.hpp"
#include "tune/tuning_data.hpp"
#include "tune/validation.hpp"

namespace collscope {
namespace {

struct Race {
  const char* subject;
  Rounds rounds;
  /// The search ends once this share of the budget is spent.
  double budget_share;
  std::function<std::vector<SearchSpace>()> courses;
};

class Tuner {
 public:
  Tuner(const Site& site, const RunDirectory& run, std::int64_t budget_ns, StopSignals& signals)
      : site_(site),
        catalogue_(site.libraries.front().catalogue),
        run_(run),
        signals_(signals),
        budget_ns_(budget_ns),
        manifest_(run.read_manifest()),
        options_(parse_tuning_options(manifest_.tuning)),
        history_(read_history(run, manifest_)),
        plan_(restore_plan(manifest_, site)),
        table_{manifest_.name,
               utc_now(),
               catalogue_.library,
               catalogue_.family,
               catalogue_.is_simulated() ? Standing::simulated : Standing::confirmed,
               options_.margin} {
    table_.commutative = options_.commutative;
    // A run that is resumed may have been planned under a longer allow-list.
    for (int id = 0; id < std::ssize(manifest_.cases); ++id) {
      if (manifest_.skipped.contains(id)) continue;
      if (const Refusal reason = refuse_deployment(manifest_.cases[id], catalogue_, options_)) {
        manifest_.skipped[id] = *reason;
      }
    }
  }

  DecisionTable tune() {
    choose_settings();
    const fs::path proof = run_.path() / "proof";
    const ValidationContext court{site_, manifest_, proof,
                                  [&](Plan plan, const RunDirectory& trial) {
                                    plan.purpose = "checking the library's file";
                                    carry_out(std::move(plan), trial, 1);
                                  }};
    choose_valid_rules(
        table_,
        {site_, proof, signals_, plan_.experiment.method.timeout_ns, options_.any_bits, true,
         [&] { require_budget(); }},
        [&](const std::set<AlgorithmKey>& nonconforming) { choose_rules(nonconforming); }, &court);
    note_algorithms_left_out();
    for (const std::string& remark : field().remarks(table_.settings)) table_.add_note(remark);
    if (options_.any_bits) table_.notes.emplace_back("Give `collscope exec` --any-bits too");
    publish(table_, catalogue_, run_.path() / "tuning");
    return table_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  TuningData field() const {
    return {manifest_, history_, catalogue_.family, options_.grid_cases, nonconforming_, observed_};
  }

  void choose_rules(const std::set<AlgorithmKey>& nonconforming) {
    nonconforming_ = nonconforming;
    Confirmation result = settle({"algorithms", algorithm_rounds, 0.6,
                                  [&] { return field().algorithm_courses(table_.settings); }});
    table_.rules = std::move(result.accepted);
    table_.rejected = std::move(result.rejected);
    sort_rules(table_.rules);
  }

  // They are not timed, since no time could make a rule of them.
  void note_algorithms_left_out() {
    std::map<std::string, std::map<Collective, std::set<std::string>>> by_reason;
    for (const auto& [id, reason] : manifest_.skipped) {
      const Case& which = manifest_.cases[id];
      if (AlgorithmId(which.algorithm).family == "mpi" &&
          refuse_deployment(which, catalogue_, options_) == reason) {
        by_reason[reason][which.call.collective].insert(which.algorithm);
      }
    }
    for (const auto& [reason, by_collective] : by_reason) {
      std::vector<std::string> groups;
      for (const auto& [collective, names] : by_collective) {
        groups.push_back(fmt::format("{} for {}", fmt::join(names, ", "), name_of(collective)));
      }
      table_.add_note(fmt::format("Not timed ({}): {}", reason, fmt::join(groups, "; ")));
    }
  }

  void choose_settings() {
    const std::vector<Settings> combinations = field().combinations();
    table_.settings = combinations.front();
    for (const auto& [name, value] : table_.settings) require_tunable_setting(name);
    if (combinations.size() == 1) return;
    const Confirmation result =
        settle({"settings", settings_rounds, 0.2,
                [&] { return std::vector{field().settings_course(settings_rounds)}; }});
    for (const Rule& loser : result.rejected) {
      table_.notes.push_back(fmt::format("{} led, but {}", loser.algorithm, loser.objection));
    }
    for (const Settings& settings : combinations) {
      if (result.accepted.empty() || to_string(settings) != result.accepted[0].algorithm) continue;
      table_.settings = settings;
      table_.settings_gain = result.accepted[0].gain;
    }
  }

  Confirmation settle(const Race& race) {
    const ConfirmationRule rule{options_.margin, plan_.experiment.method.launches};
    for (bool may_search = true;;) {
      const std::vector<SearchSpace> courses = race.courses();
      // The search may have dropped a runner-up early, or never timed it at the large sizes.
      if (may_search && (!has_fresh_times(courses) || !nonconforming_.empty())) {
        if (left_ns(race.budget_share) <= 0 && last_round(race.rounds) > 0) {
          may_search = false;
          table_.add_note(fmt::format("The budget cut the search for {} short", race.subject));
        } else if (search_further(race, courses)) {
          continue;
        }
      }
      if (observe_winners(courses)) continue;
      if (catalogue_.is_simulated()) return {.accepted = unconfirmed_rules(courses, rule.margin)};
      Confirmation result = confirm(courses, rule);
      if (result.round == 0) return result;
      measure(ids_of(courses, result.errands), race.rounds.confirming + result.round,
              confirmation_brevity,
              fmt::format("confirming {}, round {}", race.subject, result.round), 1);
    }
  }

  static bool has_fresh_times(const std::vector<SearchSpace>& courses) {
    return std::ranges::any_of(courses, [](const SearchSpace& course) {
      return std::ranges::any_of(
          course.heats, [](const SizePoint& it) { return !it.showings[0].fresh_ns.empty(); });
    });
  }

  int last_round(Rounds rounds) const {
    int last = 0;
    for (const CaseHistory& known : history_.cases) {
      for (const auto& [round, record] : known.rounds) {
        if (round < rounds.choosing + Rounds::count) last = std::max(last, round - rounds.choosing);
      }
    }
    return last;
  }

  static std::set<int> ids_of(const std::vector<SearchSpace>& courses,
                              const std::vector<std::vector<MeasureRequest>>& errands) {
    std::set<int> ids;
    for (std::size_t i = 0; i < courses.size(); ++i) {
      for (const auto& [heat, contender] : errands[i]) {
        const std::vector<int>& own = courses[i].heats[heat].showings[contender].case_ids;
        ids.insert(own.begin(), own.end());
      }
    }
    return ids;
  }

  bool search_further(const Race& race, const std::vector<SearchSpace>& courses) {
    std::vector<std::vector<MeasureRequest>> errands;
    const std::size_t cases_before = manifest_.cases.size();
    for (const SearchSpace& course : courses) {
      if (!errands.emplace_back(search_errands(course, options_.margin)).empty()) continue;
      for (const Count bytes : sizes_to_add(course, options_.margin)) add_size(course, bytes);
    }
    if (manifest_.cases.size() > cases_before) {
      run_.write_manifest(manifest_);
      history_.cases.resize(manifest_.cases.size());
      plan_ = restore_plan(manifest_, site_);
      return true;
    }
    const std::set<int> ids = ids_of(courses, errands);
    const int round = last_round(race.rounds) + 1;
    if (ids.empty() || round == Rounds::count) return false;
    measure(ids, race.rounds.choosing + round, search_brevity,
            fmt::format("searching {}, round {}", race.subject, round),
            round == 1 ? 1 : race.budget_share);
    return true;
  }

  // With the contenders of both neighbours.
  void add_size(const SearchSpace& course, Count bytes) {
    const auto above = std::ranges::upper_bound(course.heats, bytes, {}, &SizePoint::bytes);
    for (std::size_t c = 0; c < course.contenders.size(); ++c) {
      const CandidateTimes& model =
          above->showings[c].is_fit ? above->showings[c] : (above - 1)->showings[c];
      if (!model.is_fit) continue;
      Case which = manifest_.cases[model.case_ids[0]];
      which.call.count = bytes / size_bytes(which.call.datatype);
      manifest_.cases.push_back(std::move(which));
    }
  }

  // A winner that falls back is no winner. It is asked only of those, since the untimed pass runs
  // every algorithm that could be behind a case.
  bool observe_winners(const std::vector<SearchSpace>& courses) {
    const std::set<int> ids = field().unobserved_winners(courses, options_.margin);
    if (ids.empty()) return false;
    observed_.insert(ids.begin(), ids.end());
    Plan plan = part_of_plan(ids, true);
    plan.purpose = "checking the winners";
    carry_out(std::move(plan), run_, 1);
    return true;
  }

  Plan part_of_plan(const std::set<int>& ids, bool observes) const {
    Plan plan = plan_;
    for (Batch& batch : plan.batches)
      std::erase_if(batch.cases, [&](int id) { return !ids.contains(id); });
    std::erase_if(plan.batches,
                  [&](const Batch& it) { return it.observes != observes || it.cases.empty(); });
    return plan;
  }

  void measure(const std::set<int>& ids, int round, int brevity, std::string purpose,
               double share) {
    Plan plan = part_of_plan(ids, false);
    for (Batch& batch : plan.batches) batch.votes = true;
    plan.only_round = round;
    plan.purpose = std::move(purpose);
    Method& method = plan.experiment.method;
    method.time_per_case_ns = std::max<std::int64_t>(method.time_per_case_ns / brevity, 1);
    carry_out(std::move(plan), run_, share);
  }

  std::int64_t left_ns(double share) const {
    if (budget_ns_ == 0) return std::numeric_limits<std::int64_t>::max();
    return static_cast<std::int64_t>(share * static_cast<double>(budget_ns_)) -
           std::chrono::nanoseconds(Clock::now() - start_).count();
  }

  // Running into a share of the budget only ends the search.
  void carry_out(Plan plan, const RunDirectory& run, double share) {
    plan.experiment.budget_ns = budget_ns_ == 0 ? 0 : std::max<std::int64_t>(left_ns(share), 1);
    const std::optional<std::string> stopped = execute_plan(std::move(plan), site_, run, signals_);
    if (run.path() == run_.path()) history_ = read_history(run_, manifest_);
    if (!stopped) return;
    if (signals_.received() || left_ns(share) > 0) throw MachineError(*stopped);
    require_budget();
  }

  void require_budget() const {
    if (left_ns(1) > 0) return;
    throw MachineError(fmt::format("the budget of {} is spent before the rules are confirmed",
                                   format_time(static_cast<double>(budget_ns_))));
  }

  const Site& site_;
  const Catalogue& catalogue_;
  const RunDirectory& run_;
  StopSignals& signals_;
  std::int64_t budget_ns_;
  Clock::time_point start_ = Clock::now();
  Manifest manifest_;
  TuningOptions options_;
  History history_;
  Plan plan_;
  DecisionTable table_;
  std::set<int> observed_;
  std::set<AlgorithmKey> nonconforming_;
};

}  // namespace

DecisionTable run_tuning(const Site& site, const RunDirectory& run, std::int64_t budget_ns,
                         StopSignals& signals) {
  const RunLock whole_run(run, {});
  if (!whole_run.other_holder().empty()) {
    throw MachineError(
        fmt::format("{} is tuning this run; wait for it to end", whole_run.other_holder()));
  }
  return Tuner(site, run, budget_ns, signals).tune();
}

}  // namespace collscope
