#include "driver/rehearsal.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "config/patterns.hpp"
#include "driver/run_driver.hpp"
#include "model/algorithm_id.hpp"
#include "model/algorithm_name.hpp"
#include "plan/forecast.hpp"
#include "results/summary.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::driver {
namespace {

using Level = site::Finding::Level;

// `ref/*`, `ref/*@nccl`. A component or a user's function is code of its own, and keeps its name.
std::string family_of(const Case& which) {
  const AlgorithmId id(which.algorithm);
  if (id.family.empty() || id.abilities().is_component || !which.file.empty()) {
    return without_parameters(which.algorithm);
  }
  return id.family + "/*" + (id.executor.empty() ? "" : "@" + id.executor);
}

// The nodes are as full as in the experiment's largest launch.
site::JobShape small_shape(const plan::Plan& whole, const site::Site& site) {
  if (!site.is_queue && site.nodes == 1) return {2};
  int per_node = 1;
  for (const Case& which : whole.cases)
    per_node = std::max(per_node, site.ranks_per_node(site::JobShape::of(which.call)));
  const int nodes = site.is_queue ? std::max(2, site.config.chosen_partition().min_nodes) : 2;
  return {nodes * per_node, per_node};
}

// It keeps nothing that names a rank, or that needs a certain number of them.
config::Experiment shortened(config::Experiment e) {
  constexpr Count enough_for_most_algorithms = 64 << 10;
  std::ranges::sort(e.sizes_bytes);
  e.sizes_bytes = {*std::ranges::lower_bound(
      e.sizes_bytes, std::min(e.sizes_bytes.back(), enough_for_most_algorithms))};
  e.name += "-rehearsal";
  e.method.launches = 1;
  e.method.iterations = 3;
  e.method.skew = {};
  e.method.timeout_ns = std::min<std::int64_t>(e.method.timeout_ns, 20'000'000'000);
  e.budget_ns = 0;
  for (const char* axis : {"root", "groups", "pattern"}) e.fix(axis_named(axis), {});
  std::erase_if(e.algorithms, [](const std::string& pattern) {
    return config::programs_in(parse_algorithm_name(pattern)).has_value();
  });
  if (e.algorithms.empty()) e.algorithms = {default_algorithm};
  return e;
}

// Two algorithms of each family, since one may refuse the call. One that takes a launch of its own
// stands for all collectives.
plan::Plan plan_rehearsal(const plan::Plan& whole, const site::Site& site) {
  const config::Experiment experiment = shortened(whole.experiment);
  const plan::Expansion all = plan::expand_cases(experiment, {small_shape(whole, site)}, site);
  plan::Expansion few;
  std::map<std::tuple<std::string, Settings, std::string, Call>, int> taken;
  for (int id = 0; id < std::ssize(all.cases); ++id) {
    const Case& which = all.cases[id];
    const Call& call = which.call;
    const Catalogue::Entry* entry =
        site.library(which.library).catalogue.find(call.collective, which.algorithm);
    const bool is_apart = entry != nullptr && !entry->environment_for(call.mode).empty();
    const Call kind{.collective = is_apart ? Collective::allreduce : call.collective,
                    .memory = call.memory,
                    .mode = call.mode,
                    .background = call.background};
    int& count = taken[{which.library, which.settings, family_of(which), kind}];
    if (count >= (is_apart ? 1 : 2)) continue;
    if (all.skipped.contains(id))
      few.skipped[static_cast<int>(few.cases.size())] = all.skipped.at(id);
    few.cases.push_back(which);
    ++count;
  }
  return plan::make_plan(experiment, std::move(few), site);
}

double estimate_ns(const plan::Plan& plan) {
  double time_ns = 0;
  for (const plan::Batch& batch : plan.batches) time_ns += plan::estimate_launch_ns(plan, batch);
  return time_ns;
}

site::Findings judge(const results::Summary& summary, const fs::path& directory) {
  // By library and settings, and then by family.
  std::map<std::string, std::map<std::string, std::vector<const results::Row*>>> groups;
  for (const results::Row& row : summary.rows) {
    const Case& which = row.which;
    const std::string subject =
        which.library + (which.settings.empty() ? "" : " " + to_string(which.settings));
    const bool is_on_device = which.call.memory == Memory::device;
    groups[subject][family_of(which) + (is_on_device ? " on GPUs" : "")].push_back(&row);
  }
  site::Findings findings;
  for (const auto& [subject, families] : groups) {
    std::vector<std::string> sound;
    for (const auto& [family, rows] : families) {
      const auto failed = std::ranges::find_if(rows, [](const results::Row* it) {
        return is_failure(it->status) || it->status == Status::pending;
      });
      if (failed != rows.end()) {
        const results::Row& row = **failed;
        findings.push_back(
            {subject, Level::problem,
             fmt::format("{} ({}): {}", row.which.algorithm, describe(row.which.call),
                         row.status == Status::pending ? "it was never reached" : row.reason),
             fmt::format("see the logs in {}; mend it, or leave it out of the experiment",
                         directory.string())});
      } else if (std::ranges::count(rows, Status::ok, &results::Row::status) == 0) {
        findings.push_back({subject, Level::warning,
                            fmt::format("{} was skipped: {}", family, rows.front()->reason),
                            "check that the experiment's own jobs can run it"});
      } else {
        sound.push_back(family);
      }
    }
    if (sound.empty()) continue;
    const results::Row& first = *families.at(sound.front()).front();
    findings.push_back({subject, Level::ok,
                        fmt::format("{} gave right results on {}", fmt::join(sound, ", "),
                                    describe(site::JobShape::of(first.which.call)))});
  }
  for (const std::string& note : summary.notes) {
    findings.push_back({"settings", Level::warning, note, "leave it out, unless you expect that"});
  }
  return findings;
}

}  // namespace

site::Findings rehearse(RunOptions options, const std::function<void(const std::string&)>& print) {
  const config::SiteConfig config = options.job.applied_to(site::choose_site_config(options.site));
  const bool has_queue = !config.partition.empty() || !config.scheduler.empty() || options.dry_run;
  PreparedRun prepared = prepare_run(
      options,
      {has_queue && (options.dry_run || !site::current_allocation(config)), options.dry_run});
  const site::Site& site = prepared.site;
  site::Findings findings;
  if (site.is_queue) {
    const auto scripts =
        prepare_scripts(prepared, results::History(manifest_of(prepared.plan, site)), options);
    if (!options.dry_run) test_scripts(scripts, site.config.chosen_scheduler());
    findings.push_back(
        {"experiment", Level::ok,
         fmt::format("{} within the queue's limits, estimated at {}",
                     support::plural(std::ssize(scripts), "job"), node_hours_of(scripts))});
  }

  const auto spans_nodes = [](const Case& it) {
    return it.call.ranks_per_node > 0 && it.call.world_ranks() > it.call.ranks_per_node;
  };
  if (!site.is_queue && site.nodes == 1 && std::ranges::any_of(prepared.plan.cases, spans_nodes)) {
    findings.push_back({"experiment", Level::warning,
                        "it needs several nodes, and the rehearsal has only one",
                        "rehearse on two nodes, or on a site with a queue"});
  }

  prepared.plan = plan_rehearsal(prepared.plan, site);
  if (options.out.empty())
    prepared.run = results::RunDirectory(plan::default_output_directory(prepared.plan.experiment));
  const results::RunDirectory& run = prepared.run;
  run.require_unused();
  const results::Manifest manifest = manifest_of(prepared.plan, site);
  if (site.is_queue) {
    // The warning signal can come a minute and a half before the end.
    options.job.time =
        fmt::format("{:.0f} min", std::ceil((estimate_ns(prepared.plan) + 90e9) / 60e9));
    const auto scripts = prepare_scripts(prepared, results::History(manifest), options);
    if (options.dry_run) {
      for (const BatchScript& script : scripts) print(script.text);
      return {};
    }
    queue_scripts(prepared.site, run, scripts, options.job, [&] { run.create(manifest); });
    spdlog::info("waiting for the rehearsal; if you stop this, `collscope show {}` has its results",
                 support::shell_quote(run.path().string()));
    wait_for_jobs(run, &site.config);
  } else {
    require_capacity(prepared);
    run.create(manifest);
    host::StopSignals signals;
    if (const auto stopped = execute_plan(prepared.plan, site, run, signals)) {
      findings.push_back({"rehearsal", Level::problem, *stopped, "mend that, and rehearse again"});
    }
  }
  std::ranges::move(judge(results::summarise(run), run.path()), std::back_inserter(findings));
  return findings;
}

}  // namespace collscope::driver
