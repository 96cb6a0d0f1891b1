#include <algorithm>

#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "analysis/case_filter.hpp"
#include "cli/commands.hpp"
#include "cli/explanation.hpp"
#include "cli/output.hpp"
#include "cli/path_view.hpp"
#include "formats/exchange/algorithm_files.hpp"
#include "results/timeline.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

namespace collscope {
namespace {

// The overlapping executor waits for a message in a later step than the one that starts it.
std::optional<StageGraph> stage_graph_of(const Case& which, const CallProfile& profile,
                                         const RankLocations& ranks) {
  if (!has_schedules(which.algorithm) ||
      which.algorithm.find(overlap_executor) != std::string::npos) {
    return std::nullopt;
  }
  try {
    return build_stage_graph(choose_algorithm(which), which.call, Placement(ranks.nodes), profile);
  } catch (const InputError&) {
    // The run has outlived its algorithm's file. The path's basis says that it is not followed.
    return std::nullopt;
  }
}

class Explainer {
 public:
  explicit Explainer(const ExplainOptions& options)
      : run_(options.directory),
        manifest_(run_.read_measured_manifest("explain it with")),
        history_(read_history(run_, manifest_)),
        summary_(summarise(manifest_, history_)),
        networks_(options.network),
        counts_traffic_(!options.path) {}

  const Summary& summary() const { return summary_; }

  Explanation explain(int id) {
    const Row& row = summary_.rows[id];
    const Call& call = row.which.call;
    const CaseHistory& known = history_.cases[id];
    Explanation it{.row = &row, .breakdown = read_breakdown(run_, row.which, known)};
    const int launch = it.breakdown ? it.breakdown->launch : known.rounds.begin()->second.launch;
    if (!ranks_.contains(launch)) {
      ranks_[launch] = read_whereabouts(run_.launch(launch), call.world_ranks());
    }
    it.hosts = ranks_[launch].hosts;
    if (it.breakdown) {
      const CallProfile typical = std::exchange(it.breakdown->typical, {});
      const auto graph = stage_graph_of(row.which, typical, ranks_[launch]);
      it.path = graph ? find_critical_path(*graph, summary_.method.sync, typical.clock_error_ns)
                      : busiest_rank(it.breakdown->profile);
      it.slow_ranks = find_slow_ranks(it.breakdown->profile, row.oversubscribed);
      it.bound_ns = lower_bound_ns(call, row.nodes, it.breakdown->profile.links);
    }
    if (!counts_traffic_) return it;
    const Network& network = networks_.of_launch(run_, launch, call.world_ranks());
    if (network.groups().domains.size() == 1) return it;
    const CaseMessages messages = CaseMessages::of(run_, row.which, known);
    Traffic traffic(network);
    messages.for_each(call, network, [&](const Flow& flow) { traffic.add(flow); });
    if (messages.are_known()) it.global_bytes = traffic.across.back().bytes;
    it.busiest_link = traffic.busiest_link();
    return it;
  }

  std::string caveats(const std::vector<Explanation>& cases) const {
    const auto any = [&](auto test) { return std::ranges::any_of(cases, test); };
    const auto has_phases = [](const Explanation& it) { return it.breakdown.has_value(); };
    std::string text = "\n";
    if (any([](const Explanation& it) {
          return it.breakdown && it.path.basis != CriticalPath::Basis::one_rank;
        })) {
      text += "Shares are those of the critical path; --path --steps follows it rank by rank.\n";
    }
    if (!summary_.method.phases) {
      text += "This run has no phases, bound or slow ranks; repeat it with --phases.\n";
    } else if (any(std::not_fn(has_phases))) {
      text += "Some cases lack their phases, since details.jsonl is damaged in their launches.\n";
    }
    if (any([](const Explanation& it) {
          return it.bound_ns && it.row->estimate && it.row->estimate->median_ns < *it.bound_ns;
        })) {
      text +=
          "The bound has a rank wait for each message; calls that overlap several can beat it.\n";
    }
    if (any([](const Explanation& it) { return it.row->simulated; })) {
      text += "SimGrid's times are simulated.\n";
    }
    if (any([](const Explanation& it) { return it.row->oversubscribed; })) {
      text += "Oversubscribed: ranks waited for processors, so the times mean little.\n";
    }
    if (!networks_.knows_groups()) {
      text += "The run recorded no switches, so each node counts as a group; see --topology.\n";
    }
    return text;
  }

 private:
  RunDirectory run_;
  Manifest manifest_;
  History history_;
  Summary summary_;
  Networks networks_;
  bool counts_traffic_;
  std::map<int, RankLocations> ranks_;
};

Output timeline_output(const ExplainOptions& options) {
  return {"--timeline",
          options.timeline.empty() ? fs::path(options.directory) / "timeline.json"
                                   : fs::path(options.timeline),
          is_timeline_file};
}

void write_timeline(const std::vector<Explanation>& cases, const ExplainOptions& options) {
  Timeline timeline;
  int added = 0;
  int left_out = 0;
  for (const Explanation& it : cases) {
    if (it.breakdown) {
      ++(timeline.add(title_of(*it.row), it.breakdown->profile, it.hosts) ? added : left_out);
    }
  }
  if (added == 0) return;
  const Output output = timeline_output(options);
  try {
    output.write([&](std::ostream& out) { out << timeline.text(); });
  } catch (const FullDiskError&) {
    throw;
  } catch (const MachineError& error) {
    // Other people's results are often read-only.
    if (!options.timeline.empty()) throw;
    return spdlog::warn("{}, or choose another place with --timeline", error.what());
  }
  spdlog::info("{} has the timeline of {}; open it at ui.perfetto.dev", output.file.string(),
               plural(added, "case"));
  if (left_out > 0) spdlog::warn("{} more would make it too large; choose fewer cases", left_out);
}

void print_paths(const std::vector<Explanation>& cases, bool by_step, Format format) {
  const auto lost =
      std::ranges::count_if(cases, [](const Explanation& it) { return !it.breakdown; });
  if (lost > 0) spdlog::warn("left out {} whose details.jsonl is damaged", plural(lost, "case"));
  if (format != Format::text) return print(render(path_table(cases, by_step), format));
  const char* gap = "";
  for (const Explanation& it : cases) {
    if (!it.breakdown) continue;
    print(fmt::format("{}{}\n{}", std::exchange(gap, "\n"), title_of(*it.row),
                      render_path(it, by_step)));
  }
}

}  // namespace

int explain_command(const ExplainOptions& options, Display display) {
  require_output_file("--timeline", options.timeline,
                      {fs::path(options.directory) / "manifest.json", options.network.topology,
                       options.network.site});
  if (!options.timeline.empty()) timeline_output(options).require_replaceable();
  Explainer explainer(options);
  const Summary& summary = explainer.summary();
  for (const std::string& warning : summary.warnings) spdlog::warn("{}", warning);
  std::vector<Explanation> cases;
  for (const int id : choose_cases(summary, options.flags)) {
    if (summary.rows[id].estimate) cases.push_back(explainer.explain(id));
  }
  if (cases.empty()) throw InputError("none of these cases has a time; `collscope show` says why");
  if (!summary.method.phases && (options.steps || options.path || !options.timeline.empty())) {
    throw InputError("the run has no phases; repeat it with --phases");
  }
  if (options.path) {
    print_paths(cases, options.steps, display.format);
    return exit_done;
  }
  if (display.format == Format::text) {
    print(render_digest(cases));
    for (const Explanation& it : cases) {
      if (options.steps || cases.size() == 1) print(render_steps(it));
    }
    print(explainer.caveats(cases));
  } else if (options.steps) {
    Table table = phases_table(true);
    for (const Explanation& it : cases) {
      if (it.breakdown) add_phase_rows(table, *it.row, *it.breakdown);
    }
    print(render(table, display.format));
  } else {
    print(render(explanation_table(cases), display.format));
  }
  write_timeline(cases, options);
  return exit_done;
}

}  // namespace collscope
