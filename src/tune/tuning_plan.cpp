#include "tune/tuning_plan.hpp"

#include <algorithm>
#include <set>

#include <collscope/error.hpp>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "model/algorithm_id.hpp"
#include "model/nccl_names.hpp"
#include "model/shm_names.hpp"
#include "model/simulation.hpp"
#include "plan/cases.hpp"
#include "plan/selection.hpp"
#include "schedule/registry.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "tune/reach_of_rules.hpp"
#include "tune/shape_blocks.hpp"
#include "tune/tuning_round.hpp"
#include "tune/used_sizes.hpp"
#include "tune/validation.hpp"
#include "workload/demands.hpp"

namespace collscope::tune {
namespace {

template <class Values>
void keep_first(Values& values, std::string_view key) {
  if (values.size() > 1)
    spdlog::warn("rules cannot tell {} apart, so only the first is tuned", key);
  values.resize(1);
}

// The values worth trying for a parameter, in this call.
std::vector<Count> values_to_try(const std::string& parameter, const Call& call) {
  std::vector<Count> values;
  if (parameter == "segment") values = {8 << 10, 64 << 10, 512 << 10};
  if (parameter == "piece") values = {16 << 10, 64 << 10};
  if (!values.empty()) {
    std::erase_if(values, [&](Count bytes) { return 2 * bytes > call.block_bytes(); });
    return values;
  }
  if (parameter == "radix" || parameter == "fan" || parameter == "fanout") values = {2, 4, 8};
  if (parameter == "window") values = {2, 8, 32};
  std::erase_if(values, [&](Count value) { return call.ranks < 3 || value > call.ranks; });
  return values;
}

std::vector<std::string> variants_of(const Case& which, const site::Site& site) {
  const auto& [call, name, file, library, settings] = which;
  if (name.find_first_of(":+") != std::string::npos || !file.empty() || call.mode != Mode::blocking)
    return {};
  const Catalogue::Entry* entry = site.library(library).catalogue.find(call.collective, name);
  std::vector<Parameter> parameters;
  if (entry != nullptr) parameters = entry->parameters;
  if (AlgorithmId(name).family == "ref") {
    parameters = choose_algorithm(call.collective, name).algorithm.parameters;
  }
  std::vector<std::string> names;
  for (const Parameter& it : parameters) {
    for (const Count value : values_to_try(it.name, call)) {
      if (value < it.least || value > it.most || value == Arguments(parameters, {})[it.name])
        continue;
      names.push_back(name + Arguments(parameters, {{it.name, std::to_string(value)}}).suffix());
    }
  }
  const int nodes = site.nodes_for(site::JobShape::of(call));
  for (const RegisteredAlgorithm* it : registered_algorithms()) {
    const Algorithm& between = it->algorithm;
    if ((name == "shm/auto" || name == "shm/lanes") && nodes > 2 && nodes < call.ranks &&
        it->file.empty() && between.collective == collective_between(call.collective) &&
        !between.uses_placement) {
      names.push_back(name + "+" + between.name);
    }
  }
  return names;
}

struct Demands {
  std::vector<workload::Demand> tuned;
  /// Only the default is timed for these.
  std::vector<workload::Demand> minor;
};

plan::Expansion expand_demands(const config::Experiment& experiment, const Demands& demands,
                               const site::Site& site) {
  const bool names_ranks =
      !experiment.ranks.empty() || !experiment.nodes.empty() || !experiment.ranks_per_node.empty();
  if (experiment.places.contains("algorithms")) {
    support::at_place(experiment.place_of("algorithms"), [&] {
      plan::select_algorithms(experiment.algorithms,
                              {all_collectives.begin(), all_collectives.end()},
                              site.libraries.front().catalogue, experiment.directory);
    });
  }
  plan::Expansion all;
  std::set<Case> known;
  const auto add = [&](const workload::Demand& demand, bool is_minor) {
    const Call& call = demand.call;
    config::Experiment own = experiment;
    if (is_minor)
      own.algorithms = {call.memory == Memory::device ? nccl_default : default_algorithm};
    own.collectives = {call.collective};
    own.sizes_bytes = sizes_to_measure(demand);
    own.size_is_block = false;
    for (const char* name : {"datatype", "op", "in_place", "mode"}) own.fix(axis_named(name), call);
    own.places.erase("algorithms");  // a pattern need not match for every collective
    const bool is_even = demand.nodes > 0 && call.ranks % demand.nodes == 0;
    const plan::Expansion part = plan::expand_cases(
        own,
        names_ranks
            ? plan::job_shapes_of(own, 0)
            : std::vector<site::JobShape>{{call.ranks, is_even ? call.ranks / demand.nodes : 0}},
        site);
    for (int id = 0; id < std::ssize(part.cases); ++id) {
      if (!part.skipped.contains(id) && known.insert(part.cases[id]).second) {
        all.cases.push_back(part.cases[id]);
      }
    }
  };
  for (const workload::Demand& demand : demands.tuned) add(demand, false);
  for (const workload::Demand& demand : demands.minor) add(demand, true);
  if (all.cases.empty()) {
    throw InputError("the workload has no collective on two or more ranks to tune");
  }
  return all;
}

// A component such as hcoll, or han from Open MPI 5.0 on, takes calls before the rules are
// consulted, so switching it off is tried as a setting.
void add_component_settings(config::Experiment& experiment, const std::vector<Case>& cases,
                            const site::Site& site) {
  for (const Catalogue::Entry& entry : site.libraries.front().catalogue.entries) {
    if (!entry.outranks_rules) continue;
    const std::string variable = priority_variable(entry);
    const auto takes = [&](const Case& it) { return takes_before_rules(entry, it.call, site); };
    if (std::ranges::count(experiment.settings, variable, &config::SettingAxis::name) == 0 &&
        std::ranges::any_of(cases, takes)) {
      experiment.settings.push_back({variable, {library_default, "0"}});
    }
  }
}

// Given `demands`, those replace the experiment's collectives and sizes. Cases that could not be
// deployed are skipped, with the reason.
plan::Plan make_tuning_plan(config::Experiment experiment, const std::optional<Demands>& demands,
                            const site::Site& site, const TuningOptions& options) {
  const auto expand = [&] {
    return demands ? expand_demands(experiment, *demands, site)
                   : plan::expand_cases(
                         experiment, plan::job_shapes_of(experiment, site.default_ranks()), site);
  };
  add_component_settings(experiment, expand().cases, site);
  const plan::Expansion plain = expand();
  const std::set<Case> given(plain.cases.begin(), plain.cases.end());
  plan::Expansion expansion{{}, {}, plain.warnings};
  const auto refusal_of = [&](const Case& which) -> Refusal {
    if (which.call.ranks == 1) return "one rank has nothing to tune";
    return refuse_deployment(which, site.library(which.library).catalogue, options);
  };
  for (int id = 0; id < std::ssize(plain.cases); ++id) {
    Case which = plain.cases[id];
    const Refusal reason = plain.skipped.contains(id) ? plain.skipped.at(id) : refusal_of(which);
    if (reason) expansion.skipped[static_cast<int>(expansion.cases.size())] = *reason;
    expansion.cases.push_back(which);
    for (const std::string& name : reason ? std::vector<std::string>{} : variants_of(which, site)) {
      which.algorithm = name;
      if (!given.contains(which) && !refusal_of(which)) expansion.cases.push_back(which);
    }
  }
  support::require_case_limit(expansion.cases.size());
  plan::Plan plan = plan::make_plan(std::move(experiment), std::move(expansion), site);
  if (plan.batches.empty()) {
    throw InputError(fmt::format("nothing can be tuned: {}", plan.skipped.begin()->second));
  }
  plan.is_adaptive = true;
  return plan;
}

}  // namespace

config::Experiment for_tuning(config::Experiment experiment) {
  config::Experiment& e = experiment;
  if (e.libraries.size() > 1) throw InputError("a table is for one library; tune each by itself");
  if (e.values(&Call::split) != std::vector{Split{}}) {
    throw InputError(e.place_of("groups") +
                     ": rules know a group only by its size; give that as ranks");
  }
  if (e.method.launches < 3) {
    throw InputError(e.place_of("measure.launches") +
                     ": confirming a gain takes at least 3 launches");
  }
  if (2 * e.method.launches >= TuningRound::per_stage) {
    throw InputError(fmt::format("{}: a tuning takes fewer than {} launches",
                                 e.place_of("measure.launches"), TuningRound::per_stage / 2));
  }
  for (const auto& [counts, noun] : {std::pair(&e.ranks, "rank"), std::pair(&e.nodes, "node")}) {
    const std::size_t given = counts->size();
    *counts = counts_to_measure(std::move(*counts));
    if (counts->size() == given) continue;
    spdlog::info("of {} {} counts, measuring {} and predicting the rest", given, noun,
                 fmt::join(*counts, ", "));
  }
  if (e.method.duration_ns > 0) {
    throw InputError(
        fmt::format("{}: a soak test is for `collscope run`; to limit a tuning, give --budget",
                    e.place_of("measure.duration")));
  }
  if (!e.places.contains("name")) e.name = "tuning";
  if (!e.places.contains("collectives"))
    e.collectives.assign(all_collectives.begin(), all_collectives.end());
  // With unchanged inputs, an algorithm that reads another rank's would find them in its own cache.
  if (!e.places.contains("measure.cache") && !e.method.is_batched())
    e.method.cache = Cache::written;
  if (!e.places.contains("algorithms")) e.algorithms.emplace_back("shm/*");
  e.algorithms.emplace_back(default_algorithm);
  if (std::ranges::count(e.values(&Call::memory), Memory::device) > 0)
    e.algorithms.emplace_back(nccl_default);
  // The quiet background would only cost time.
  e.fix(axis_of(&Call::background), e.values(axis_of(&Call::background)).front());
  for (const Axis& axis : call_axes()) {
    // Rules tell these apart.
    if (axis.key == "memory" || axis.key == "modes") continue;
    if (!e.axis_values.contains(&axis)) continue;
    keep_first(e.axis_values[&axis], axis.key == "in_place" ? "calls in place" : axis.key);
  }
  for (auto& [name, values] : e.settings) {
    require_tunable_setting(name);
    if (simulation_variable_of(name) != nullptr) keep_first(values, "simulated machines");
    if (values.size() > 1 && std::ranges::count(values, library_default) == 0) {
      values.insert(values.begin(), library_default);
    }
  }
  e.method.observe = true;
  e.method.phases = false;
  return experiment;
}

void choose_library(config::Experiment& experiment, const workload::WorkloadHeader& header,
                    const std::string& site) {
  if (!experiment.libraries.empty() || !header.is_recorded()) return;
  const std::optional<site::Site> found = site_with(header.library, site::choose_site_config(site));
  if (found) {
    experiment.libraries = {found->libraries.front().name};
  } else {
    spdlog::warn(
        "the program ran on {}, which has no runner here, so the tuning is for another library",
        header.library);
  }
}

std::pair<driver::PreparedRun, results::Manifest> prepare_tuning(
    const driver::RunOptions& options, bool for_queue, const config::Experiment& experiment,
    const workload::Workload* workload, TuningOptions tuning) {
  std::optional<Demands> demands;
  if (workload != nullptr) {
    std::vector<workload::Demand> tuned =
        workload::demands_of(*workload, experiment.values(&Call::memory).front());
    std::erase_if(tuned, [&](const workload::Demand& it) {
      return std::ranges::count(experiment.collectives, it.call.collective) == 0;
    });
    std::vector<workload::Demand> minor = drop_minor_sizes(tuned);
    tuning.used_sizes = used_sizes_of(tuned);
    demands = {std::move(tuned), std::move(minor)};
    const auto left_out =
        std::ranges::count_if(*workload->ranks.front().events, [&](const workload::Event& it) {
          return !it.is_wait() && (!workload::mode_to_tune(workload->header, it) || !it.op);
        });
    if (left_out > 0) {
      spdlog::warn(
          "no rule can reach {} of rank 0, which are not tuned: nonblocking uneven calls, "
          "messages, or the user's own operators",
          support::plural(left_out, "call"));
    }
  }
  driver::PreparedRun prepared = driver::prepare_run(
      options, {for_queue, options.dry_run}, experiment,
      [&](const site::Site& site) { return make_tuning_plan(experiment, demands, site, tuning); });
  if (!options.resumes || !prepared.run.has_manifest()) prepared.run.require_unused();
  results::Manifest manifest = plan::manifest_of(prepared.plan, prepared.site);
  tuning.grid_cases = static_cast<int>(manifest.cases.size());
  manifest.tuning = to_json(tuning);
  return {std::move(prepared), std::move(manifest)};
}

}  // namespace collscope::tune
