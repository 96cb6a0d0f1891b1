#include "torch/router.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/rules/decisions.hpp"
#include "host/environment.hpp"
#include "interpose/recording/recording.hpp"
#include "interpose/shim/hooks.hpp"
#include "model/algorithm_id.hpp"
#include "schedule/deployment.hpp"
#include "schedule/registry.hpp"
#include "shm/node_call.hpp"

namespace collscope::torch {
namespace {

// The text of the table, with only the rules that may be followed. Throws InputError.
std::string usable_table(const fs::path& directory) {
  rules::DecisionTable table = rules::read_decision_table(directory);
  if (table.family != LibraryFamily::gloo) {
    throw InputError(fmt::format("{} was tuned for {}, and this program runs on {}",
                                 directory.string(), table.library, gloo_library_name));
  }
  rules::load_programs(table, directory);
  const bool allows_any_bits = host::environment_variable(shim::any_bits_variable) == "1";
  std::erase_if(table.rules, [&](const rules::Rule& rule) {
    const rules::Series& series = rule.series;
    if (rule.layer != rules::Layer::preload) return true;
    Refusal reason = refuse_preloading(series.collective, series.mode, rule.algorithm);
    if (AlgorithmId(rule.algorithm).family == "mpi") reason = "it is MPI's";
    if (has_private_counts(series.collective) && !(rule.covers(0) && rule.covers(rules::any_size)))
      reason = "the ranks of such a call do not know its size alike";
    if (reason) throw InputError(fmt::format("the table has {}, but {}", describe(rule), *reason));
    if (allows_any_bits || gives_same_bits(series.collective, rule.algorithm)) return false;
    recording::tell_user(
        fmt::format("warning: {} is left out, since its last bits may differ between ranks; "
                    "--any-bits allows that",
                    describe(rule)));
    return true;
  });
  return to_json(table);
}

}  // namespace

std::shared_ptr<const rules::DecisionTable> share_tuning(measure::Team& team) {
  const std::string given =
      team.broadcast(host::environment_variable(shim::tuning_variable).value_or(""), 0);
  if (given.empty()) return nullptr;
  std::optional<std::string> complaint;
  const auto noting_failure = [&](auto action) {
    try {
      action();
    } catch (const std::runtime_error& error) {
      complaint = error.what();
    }
  };
  std::string text;
  if (team.rank() == 0)
    noting_failure([&] { text = usable_table(rules::tuning_directory(given)); });
  text = team.broadcast(text, 0);
  const auto table = std::make_shared<rules::DecisionTable>();
  if (!text.empty()) {
    noting_failure([&] {
      *table = rules::parse_decision_table(text);
      rules::load_programs(*table, rules::tuning_directory(given));
    });
  }
  complaint = team.first_complaint(complaint);
  if (!complaint) return table;
  if (team.rank() == 0)
    recording::tell_user(fmt::format("warning: {}; the back end keeps its defaults", *complaint));
  return nullptr;
}

// A program whose sizes keep changing must not fill the memory.
const Router::Route& Router::route(const Call& call, const Problem& problem,
                                   std::uint64_t fingerprint) {
  constexpr std::size_t most_known = 4096;
  const auto found = known_.find(fingerprint);
  if (found != known_.end() && !has_private_counts(call.collective)) return found->second;
  if (known_.size() >= most_known) known_.clear();
  return known_[fingerprint] = choose(call, problem);
}

Router::Route Router::choose(const Call& call, const Problem& problem) const {
  const rules::Series series{call.collective, call.ranks, placement_.nodes()};
  const Count bytes = has_private_counts(call.collective) ? 0 : call.bytes();
  const rules::Rule* rule =
      tuning_ == nullptr ? nullptr : rules::decide(*tuning_, series, bytes, true).rule;
  if (rule != nullptr) {
    if (auto prepared = prepare(rule->algorithm, call, problem))
      return {std::move(prepared), rule->algorithm + ", as tuned"};
  }
  if (beats_gloo(call)) {
    if (auto prepared = prepare("shm/auto", call, problem))
      return {std::move(prepared), "shm/auto"};
  }
  return {};
}

// Between hosts, `shm/auto` is taken where it sends less than Gloo, or in fewer rounds. Gloo's
// reductions are rings at every size, and its reduce-scatter is an allreduce.
bool Router::beats_gloo(const Call& call) const {
  const Collective base = base_of(call.collective);
  if (placement_.nodes() == 1 || reduces(base)) return true;
  return placement_.nodes() < placement_.ranks() &&
         (base == Collective::bcast || base == Collective::allgather);
}

std::unique_ptr<Prepared> Router::prepare(const std::string& algorithm, const Call& call,
                                          const Problem& problem) const {
  try {
    if (AlgorithmId(algorithm).family == "shm") {
      const ShmChoice choice = shm_choice_of(algorithm);
      if (shm::refuse_on_node(call, choice)) return nullptr;
      return node_group_.prepare(call, problem, choice, peers_, placement_);
    }
    const ChosenAlgorithm chosen = choose_algorithm(call.collective, algorithm);
    if (refusal(chosen.algorithm, problem, chosen.arguments)) return nullptr;
    return executor::prepare_schedule(
        build_schedule(chosen.algorithm, chosen.arguments, problem, placement_, peers_.rank()),
        call, peers_, {executor::pace_of(algorithm)});
  } catch (const Unsupported&) {
    return nullptr;
  }
}

}  // namespace collscope::torch
