// `rules` and `deploy`.
#include <collscope/error.hpp>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/views.hpp"
#include "results/ratio_text.hpp"
#include "support/text.hpp"

namespace collscope::cli {
namespace {

// The columns `algorithm`, `basis`, `layer` and `speedup`.
void add_decision(std::vector<Cell>& row, const rules::Decision& decision) {
  const rules::Rule* rule = decision.rule;
  if (rule == nullptr) {
    row.insert(row.end(), {default_algorithm, Cell{}, Cell{}, Cell{}});
    return;
  }
  row.insert(row.end(),
             {rule->algorithm, rules::basis_names.at(static_cast<std::size_t>(decision.basis)),
              rules::layer_names.at(static_cast<std::size_t>(rule->layer)), rule->gain.speedup});
}

std::string render_decisions(Table table, Format format) {
  if (format != Format::text) return render(table, format);
  for (std::vector<Cell>& row : table.rows) {
    if (const auto* speedup = std::get_if<double>(&row.back()))
      row.back() = results::format_speedup(*speedup);
  }
  return render_compact(std::move(table));
}

Table region_table(const std::vector<rules::Region>& regions) {
  Table table{{"collective", "mode", "memory", "ranks", "most_ranks", "nodes", "most_nodes",
               "bytes", "most_bytes", "algorithm", "basis", "layer", "speedup"}};
  for (const auto& [series, most_ranks, most_nodes, from_bytes, to_bytes, decision] : regions) {
    table.rows.push_back(
        {std::string(name_of(series.collective)), std::string(name_of(series.mode)),
         std::string(name_of(series.memory)), Count{series.ranks}, Count{most_ranks},
         cell_if(series.nodes > 0, Count{series.nodes}), cell_if(most_nodes > 0, Count{most_nodes}),
         from_bytes, cell_if(to_bytes != rules::any_size, to_bytes)});
    add_decision(table.rows.back(), decision);
  }
  return table;
}

// The pairs of ranks and nodes. Without --nodes, a job may be on any number of them.
std::vector<std::pair<int, int>> shapes_asked(const RulesOptions& options,
                                              const config::Experiment& asked,
                                              const rules::DecisionTable& table) {
  std::vector<Count> nodes{0};
  if (!options.nodes.empty()) {
    support::at_place("--nodes", [&] {
      nodes = support::parse_values(options.nodes, support::integer_scale);
      for (const Count it : nodes) support::require_within(it, 1, support::max_ranks);
    });
  }
  std::set<int> ranks(asked.ranks.begin(), asked.ranks.end());
  for (const rules::Rule& rule : table.rules) {
    if (asked.ranks.empty() && !rule.prediction) ranks.insert(rule.series.ranks);
  }
  support::require_case_limit(ranks.size() * nodes.size());
  std::vector<std::pair<int, int>> shapes;
  for (const int count : ranks) {
    for (const Count it : nodes) {
      if (it <= count) shapes.emplace_back(count, static_cast<int>(it));
    }
  }
  if (shapes.empty() && !asked.ranks.empty())
    throw InputError("--nodes: a job cannot have more nodes than ranks");
  return shapes;
}

// Without flags for them, those that the table has rules for.
std::set<rules::Series> functions_asked(const config::Experiment& asked,
                                        const rules::DecisionTable& table) {
  std::set<Collective> collectives;
  for (const rules::Rule& rule : table.rules) collectives.insert(rule.series.collective);
  if (asked.places.contains("collectives"))
    collectives = {asked.collectives.begin(), asked.collectives.end()};
  std::set<rules::Series> functions;
  for (const Collective collective : collectives) {
    for (const Memory memory : asked.values(&Call::memory)) {
      for (const Mode mode : asked.values(&Call::mode))
        functions.insert({collective, 0, 0, memory, mode});
    }
  }
  return functions;
}

Table job_table(const RulesOptions& options, const config::Experiment& asked,
                const rules::DecisionTable& table) {
  Table answers{{"collective", "mode", "memory", "ranks", "nodes", "bytes", "algorithm", "basis",
                 "layer", "speedup"}};
  const std::vector<std::pair<int, int>> shapes = shapes_asked(options, asked, table);
  for (rules::Series call : functions_asked(asked, table)) {
    const bool has_size = call.collective != Collective::barrier;
    for (const auto& shape : shapes) {
      std::tie(call.ranks, call.nodes) = shape;
      for (const Count bytes : has_size ? asked.sizes_bytes : std::vector<Count>{0}) {
        answers.rows.push_back({std::string(name_of(call.collective)),
                                std::string(name_of(call.mode)), std::string(name_of(call.memory)),
                                Count{call.ranks}, cell_if(call.nodes > 0, Count{call.nodes}),
                                bytes});
        add_decision(answers.rows.back(), rules::decide(table, call, bytes, !options.no_preload));
      }
      support::require_case_limit(answers.rows.size());
    }
  }
  return answers;
}

}  // namespace

int rules_command(const RulesOptions& options, results::Display display) {
  const rules::DecisionTable table =
      rules::read_decision_table(rules::tuning_directory(options.tuning));
  const config::Experiment asked = config::read_experiment(std::nullopt, options.flags);
  const auto is_asked = [&](const char* key) { return options.flags.contains(key); };
  if (is_asked("ranks") || is_asked("sizes") || !options.nodes.empty()) {
    Table answers = job_table(options, asked, table);
    if (display.is_text()) {
      answers.drop_columns([&](std::size_t column) {
        return (column == 1 && !is_asked("modes")) || (column == 2 && !is_asked("memory"));
      });
    }
    print(render_decisions(answers, display.format));
    return support::exit_done;
  }
  if (!options.plot.empty()) {
    DrawOptions draw{{options.tuning}, options.plot, {}};
    for (const auto& [key, value] : options.flags)
      draw.flags.push_back(fmt::format("--{}={}", key, value));
    if (options.no_preload) draw.flags.emplace_back("--no-preload");
    return plot_rules(draw);
  }
  std::vector<rules::Region> regions = rules::regions_of(table, !options.no_preload);
  std::erase_if(regions, [&](const rules::Region& it) {
    const auto lacks = [&](const char* key, const auto& values, auto value) {
      return is_asked(key) && std::ranges::count(values, value) == 0;
    };
    return lacks("collectives", asked.collectives, it.series.collective) ||
           lacks("modes", asked.values(&Call::mode), it.series.mode) ||
           lacks("memory", asked.values(&Call::memory), it.series.memory);
  });
  print(display.is_text() && !display.all
            ? render_map(regions)
            : render_decisions(region_table(regions), display.format));
  return support::exit_done;
}

int deploy_command(const tune::DeployOptions& options, bool undoes, const std::string& site) {
  if (options.modulefiles.empty() && !options.library_config)
    throw InputError("say where: --modulefiles DIR, or --library-config for Open MPI's own file");
  print(undoes ? tune::undo_deployment(options)
               : tune::deploy(options, site::choose_site_config(site)));
  return support::exit_done;
}

}  // namespace collscope::cli
