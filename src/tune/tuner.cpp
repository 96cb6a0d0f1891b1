#include "tune/tuner.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "driver/resume.hpp"
#include "driver/run_driver.hpp"
#include "driver/run_lock.hpp"
#include "host/system_info.hpp"
#include "model/algorithm_id.hpp"
#include "support/text.hpp"
#include "tune/budget.hpp"
#include "tune/confirm.hpp"
#include "tune/options.hpp"
#include "tune/prediction.hpp"
#include "tune/publish.hpp"
#include "tune/reach_of_rules.hpp"
#include "tune/search.hpp"
#include "tune/spot_checks.hpp"
#include "tune/tuning_data.hpp"
#include "tune/used_sizes.hpp"
#include "tune/validation.hpp"

namespace collscope::tune {
namespace {

const char* subject_name(TuningSubject subject) {
  return subject == TuningSubject::settings ? "settings" : "algorithms";
}

// A search ends once this share of the budget is spent.
double search_share_of(TuningSubject subject) {
  return subject == TuningSubject::settings ? 0.2 : 0.6;
}

// Predicted rules take launches of their own, which must not keep the others from being published.
constexpr double prediction_share = 0.8;

class Tuner {
 public:
  Tuner(const site::Site& site, const results::RunDirectory& run, std::int64_t budget_ns,
        host::StopSignals& signals)
      : site_(site),
        catalogue_(site.libraries.front().catalogue),
        run_(run),
        signals_(signals),
        budget_(budget_ns),
        manifest_(run.read_manifest()),
        options_(parse_tuning_options(manifest_.tuning)),
        history_(results::read_history(run, manifest_)),
        plan_(plan::restore_plan(manifest_, site)),
        table_{manifest_.name,
               host::utc_now(),
               catalogue_.library,
               catalogue_.family,
               catalogue_.is_simulated() ? rules::Standing::simulated : rules::Standing::confirmed,
               options_.margin} {
    table_.commutative = options_.commutative;
    // A run that is resumed may have been planned under a longer allow-list.
    for (int id = 0; id < std::ssize(manifest_.cases); ++id) {
      const Case& which = manifest_.cases[id];
      // Of the cases that are skipped already, only the library's algorithms get a note.
      if (manifest_.skipped.contains(id) && !abilities_of(which.algorithm).is_forced) continue;
      const Refusal reason = refuse_deployment(which, catalogue_, options_);
      if (reason && manifest_.skipped.try_emplace(id, *reason).first->second == *reason)
        undeployable_[id] = *reason;
    }
  }

  rules::DecisionTable tune() {
    choose_settings();
    const fs::path proof = run_.path() / "proof";
    const ValidationContext context{
        site_, manifest_, proof, [&](const plan::Plan& plan, const results::RunDirectory& trial) {
          execute(plan, trial, 1);
        }};
    undeployable_.merge(cases_beyond_rules(context, table_.settings));
    manifest_.skipped.insert(undeployable_.begin(), undeployable_.end());
    choose_valid_rules(
        table_,
        {site_, proof, signals_, plan_.experiment.method.timeout_ns, options_.any_bits, true,
         [&] { budget_.require_rest(); }},
        [&](const std::set<AlgorithmKey>& nonconforming) { choose_rules(nonconforming, context); },
        &context);
    note_algorithms_left_out(table_, manifest_, undeployable_);
    for (const std::string& remark : data().remarks(table_.settings)) table_.add_note(remark);
    if (options_.any_bits) table_.notes.emplace_back("Give `collscope exec` --any-bits too");
    publish(table_, catalogue_, run_.path() / "tuning");
    return table_;
  }

 private:
  TuningData data() const {
    return {manifest_,      history_,  catalogue_.family,  options_.grid_cases,
            nonconforming_, observed_, options_.used_sizes};
  }

  // One failure in a spot check rules an algorithm out everywhere, as it does in the search.
  void choose_rules(const std::set<AlgorithmKey>& nonconforming, const ValidationContext& context) {
    nonconforming_.insert(nonconforming.begin(), nonconforming.end());
    while (true) {
      confirm_and_predict();
      const std::set<AlgorithmKey> failed = spot_check(table_, context);
      if (failed.empty()) return;
      nonconforming_.insert(failed.begin(), failed.end());
    }
  }

  void confirm_and_predict() {
    Confirmation result = search_and_confirm(TuningSubject::algorithms);
    table_.rules = std::move(result.accepted);
    table_.rejected = std::move(result.rejected);
    rules::sort_rules(table_.rules);
    if (!budget_.has_spent(prediction_share)) {
      add_predictions(table_, data().algorithm_spaces(table_.settings), catalogue_, options_);
    } else {
      table_.add_note("The budget left no time to check predicted rules, so there are none");
    }
    if (!options_.used_sizes.empty()) {
      std::erase_if(table_.rules, [&](const rules::Rule& it) {
        return !covers_used_size(it, options_.used_sizes);
      });
    }
  }

  void choose_settings() {
    const std::vector<Settings> combinations = data().combinations();
    table_.settings = combinations.front();
    for (const auto& [name, value] : table_.settings) require_tunable_setting(name);
    if (combinations.size() == 1) return;
    const Confirmation result = search_and_confirm(TuningSubject::settings);
    for (const rules::Rule& loser : result.rejected) {
      table_.notes.push_back(fmt::format("{} led, but {}", loser.algorithm, loser.objection));
    }
    for (const rules::Rule& winner : result.accepted) {
      table_.settings = data().combination_of(winner);
      table_.settings_gain = winner.gain;
    }
  }

  Confirmation search_and_confirm(TuningSubject subject) {
    const ConfirmationRule rule{options_.margin, plan_.experiment.method.launches};
    for (bool may_search = true;;) {
      const std::vector<SearchSpace> spaces = subject == TuningSubject::settings
                                                  ? std::vector{data().settings_space(subject)}
                                                  : data().algorithm_spaces(table_.settings);
      // The search may have dropped a runner-up early, or never timed it at the large sizes.
      if (may_search && (!has_fresh_times(spaces) || !nonconforming_.empty())) {
        if (budget_.has_spent(search_share_of(subject)) && last_search_round(subject) > 0) {
          may_search = false;
          table_.add_note(
              fmt::format("The budget cut the search for {} short", subject_name(subject)));
        } else if (search_further(subject, spaces)) {
          continue;
        }
      }
      if (observe_winners(spaces)) continue;
      if (catalogue_.is_simulated()) return {.accepted = unconfirmed_rules(spaces, rule.margin)};
      Confirmation result = confirm(spaces, rule);
      if (result.round == 0) return result;
      measure(case_ids_of(spaces, result.requests),
              {subject, TuningStage::confirmation, result.round});
    }
  }

  int last_search_round(TuningSubject subject) const {
    int last = 0;
    for (const results::CaseHistory& known : history_.cases) {
      for (const auto& [number, record] : known.rounds) {
        const std::optional<TuningRound> round = TuningRound::from_stored(number);
        if (round && round->subject == subject && round->stage == TuningStage::search) {
          last = std::max(last, round->index);
        }
      }
    }
    return last;
  }

  bool search_further(TuningSubject subject, const std::vector<SearchSpace>& spaces) {
    std::vector<std::vector<MeasureRequest>> requests;
    const std::size_t cases_before = manifest_.cases.size();
    for (const SearchSpace& space : spaces) {
      if (!requests.emplace_back(search_requests(space, options_.margin)).empty()) continue;
      for (const Count bytes : sizes_to_add(space, options_.margin)) {
        const std::optional<Count> size =
            options_.used_sizes.empty() ? bytes : used_size_near(space, bytes, options_.used_sizes);
        if (size) add_size(space, *size);
      }
    }
    if (manifest_.cases.size() > cases_before) {
      run_.write_manifest(manifest_);
      history_.cases.resize(manifest_.cases.size());
      plan_ = plan::restore_plan(manifest_, site_);
      return true;
    }
    const std::set<int> ids = case_ids_of(spaces, requests);
    const int index = last_search_round(subject) + 1;
    if (ids.empty() || index == TuningRound::per_stage) return false;
    measure(ids, {subject, TuningStage::search, index});
    return true;
  }

  // The new size gets a case for each candidate that is usable at either neighbour.
  void add_size(const SearchSpace& space, Count bytes) {
    const auto above = std::ranges::upper_bound(space.points, bytes, {}, &SizePoint::bytes);
    for (std::size_t c = 0; c < space.candidates.size(); ++c) {
      const CandidateTimes& model =
          above->by_candidate[c].is_usable ? above->by_candidate[c] : (above - 1)->by_candidate[c];
      if (!model.is_usable) continue;
      Case which = manifest_.cases[model.case_ids[0]];
      which.call.count = bytes / size_bytes(which.call.datatype);
      manifest_.cases.push_back(std::move(which));
    }
  }

  // Checks that the winners really run, and that the library does not fall back. Only winners are
  // checked, since the untimed pass runs every algorithm that could be behind a case.
  bool observe_winners(const std::vector<SearchSpace>& spaces) {
    const std::set<int> ids = data().unobserved_winners(spaces, options_.margin);
    if (ids.empty()) return false;
    observed_.insert(ids.begin(), ids.end());
    plan::Plan plan = part_of_plan(ids, true);
    plan.purpose = "checking the winners";
    execute(std::move(plan), run_, 1);
    return true;
  }

  plan::Plan part_of_plan(const std::set<int>& ids, bool observes) const {
    plan::Plan plan = plan_;
    for (plan::Batch& batch : plan.batches)
      std::erase_if(batch.cases, [&](int id) { return !ids.contains(id); });
    std::erase_if(plan.batches, [&](const plan::Batch& it) {
      return it.observes != observes || it.cases.empty();
    });
    return plan;
  }

  void measure(const std::set<int>& ids, TuningRound round) {
    const bool is_search = round.stage == TuningStage::search;
    plan::Plan plan = part_of_plan(ids, false);
    for (plan::Batch& batch : plan.batches) batch.votes = true;
    plan.only_round = round.stored_number();
    plan.purpose = fmt::format("{} {}, round {}", is_search ? "searching" : "confirming",
                               subject_name(round.subject), round.index);
    std::int64_t& time_ns = plan.experiment.method.time_per_case_ns;
    time_ns = std::max<std::int64_t>(
        time_ns / (is_search ? search_time_divisor : confirmation_time_divisor), 1);
    // The first round may use the whole budget, since nothing can be chosen without it.
    execute(std::move(plan), run_,
            is_search && round.index > 1 ? search_share_of(round.subject) : 1);
  }

  // Exceeding `share` of the budget only ends the search; exceeding all of it throws.
  void execute(plan::Plan plan, const results::RunDirectory& run, double share) {
    plan.experiment.budget_ns = budget_.limit_ns(share);
    const std::optional<std::string> stopped =
        driver::execute_plan(std::move(plan), site_, run, signals_);
    if (run.path() == run_.path()) history_ = results::read_history(run_, manifest_);
    if (!stopped) return;
    if (signals_.received() || !budget_.has_spent(share)) throw MachineError(*stopped);
    budget_.require_rest();
  }

  const site::Site& site_;
  const Catalogue& catalogue_;
  const results::RunDirectory& run_;
  host::StopSignals& signals_;
  Budget budget_;
  results::Manifest manifest_;
  TuningOptions options_;
  results::History history_;
  plan::Plan plan_;
  rules::DecisionTable table_;
  std::set<int> observed_;
  std::map<int, std::string> undeployable_;
  std::set<AlgorithmKey> nonconforming_;
};

}  // namespace

std::optional<rules::DecisionTable> finish_tuning(const driver::PreparedRun& prepared,
                                                  host::StopSignals& signals) {
  const auto& [site, plan, run] = prepared;
  if (driver::is_tuned(run)) return rules::read_decision_table(run.path() / "tuning");
  try {
    const driver::RunLock whole_run(run, {});
    if (!whole_run.other_holder().empty()) {
      throw MachineError(
          fmt::format("{} is tuning this run; wait for it to end", whole_run.other_holder()));
    }
    return Tuner(site, run, plan.experiment.budget_ns, signals).tune();
  } catch (const MachineError& error) {
    spdlog::error("{}\nWhat was measured is kept; `collscope resume {}` does the rest",
                  error.what(), support::shell_quote(run.path().string()));
    return std::nullopt;
  }
}

}  // namespace collscope::tune
