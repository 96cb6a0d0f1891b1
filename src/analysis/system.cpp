#include "analysis/system.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "support/json_file.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::analysis {
namespace {

constexpr std::string_view variables_prefix = "library_variables.";

bool is_incidental(const std::string& property) {
  return support::glob_matches(
      "@(started|seed|job|rank|node|scheduler_name|settings|source.file|environment.SLURM_JOB_@(ID|"
      "NODELIST))",
      property, true);
}

void add_properties(const std::string& name, const support::Json& json, SystemDescription& system,
                    int depth = 0) {
  if (json.is_null() || depth > 8 || (depth < 4 && is_incidental(name))) return;
  if (json.is_array()) {
    for (const support::Json& each : json)
      add_properties(name == "ranks" ? "" : name, each, system, depth + 1);
  } else if (json.is_object()) {
    for (const auto& [key, each] : json.items()) {
      add_properties(name.empty() ? key : fmt::format("{}.{}", name, key), each, system, depth + 1);
    }
  } else if (name == "memory_bytes" && json.is_number()) {
    system["memory"].insert(support::format_rough_size(json));
  } else if (name == "platform.xml") {
    system["platform"].insert(fmt::format("{:016x}", std::hash<support::Json>{}(json)));
  } else if (const auto text = json.is_string() ? json.get<std::string>() : json.dump();
             !text.empty()) {
    system[name].insert(text);
  }
}

// Numbers and host names read best by length first.
std::string abridged(const std::set<std::string>& values) {
  constexpr std::size_t most = 12;
  std::vector<std::string> shown(values.begin(), values.end());
  std::ranges::stable_sort(shown, {}, &std::string::size);
  if (shown.size() <= most) return fmt::format("{}", fmt::join(shown, ", "));
  shown.resize(most / 2);
  return fmt::format("{} and {} more", fmt::join(shown, ", "), values.size() - shown.size());
}

std::set<std::string> values_of(const SystemDescription& system, const std::string& property) {
  const auto found = system.find(property);
  return found == system.end() ? std::set<std::string>{} : found->second;
}

// Of many values, those that the other run lacks.
std::string own_values(std::set<std::string> values, const std::set<std::string>& others) {
  if (values.empty()) return "(none)";
  if (values.size() <= 4) return abridged(values);
  const auto shared =
      std::erase_if(values, [&](const auto& value) { return others.contains(value); });
  if (shared == 0) return abridged(values);
  return fmt::format("{}{}{} in both", abridged(values), values.empty() ? "" : ", and ", shared);
}

// The untimed pass has round 0, as has a launch that never started. It describes no measurement,
// since monitoring is switched on in it.
int round_of(const results::LaunchDirectory& launch) {
  const support::Json header = support::Json::parse(
      support::split(support::read_file(launch.index(), 0, 1 << 16).value_or(""), '\n').front(),
      nullptr, false);
  const support::Json round =
      header.is_object() ? header.value("round", support::Json()) : support::Json();
  return round.is_number_integer() ? round.get<int>() : 0;
}

void add_launch(const results::LaunchDirectory& launch, SystemDescription& system) {
  const std::string text = support::read_file(launch.metadata()).value_or("");
  support::at_place(launch.metadata().string(), [&] { support::require_shallow(text); });
  auto metadata = nlohmann::json::parse(text, nullptr, false);
  if (!metadata.is_object()) return;
  const nlohmann::json columns = metadata.value("rank_columns", nlohmann::json::object());
  metadata.erase("rank_columns");
  add_properties("", metadata, system);
  for (const auto& [name, column] : columns.items()) {
    if (column.contains("values")) add_properties(name, column["values"], system);
  }
}

// The scheduler's variables describe the job, which may well be another.
bool is_software(const std::string& property) {
  return support::glob_matches("@(kernel|modules|environment.!(SLURM_*))", property, true);
}

}  // namespace

SystemDescription describe_system(const results::RunDirectory& run) {
  SystemDescription system;
  // Any launch of a test of the fabric has its software, and the first that started has all nodes.
  if (run.is_fabric_test()) {
    for (const results::LaunchDirectory& launch : run.launches()) {
      if (system.empty()) add_launch(launch, system);
    }
    return system;
  }
  for (const results::LibraryIdentity& library : run.read_manifest().libraries) {
    if (!library.build.empty()) system["library_build"].insert(library.build);
  }
  for (const results::LaunchDirectory& launch : run.launches()) {
    if (round_of(launch) > 0) add_launch(launch, system);
  }
  return system;
}

std::set<std::string> software_changed_after(const results::RunDirectory& run, int round) {
  std::array<std::set<SystemDescription>, 2> early_and_late;
  for (const results::LaunchDirectory& launch : run.launches()) {
    const int own_round = round_of(launch);
    if (own_round <= 0) continue;
    SystemDescription system;
    add_launch(launch, system);
    if (system.empty()) continue;
    std::erase_if(system, [](const auto& entry) { return !is_software(entry.first); });
    early_and_late.at(own_round > round ? 1 : 0).insert(std::move(system));
  }
  const auto& [early, late] = early_and_late;
  std::set<std::string> changed;
  if (early.empty()) return changed;
  // Launches of other settings differ anyway, so each late one is held against its nearest.
  for (const SystemDescription& system : late) {
    std::vector<results::Table> differences;
    for (const SystemDescription& it : early) differences.push_back(system_differences(it, system));
    const results::Table nearest =
        std::ranges::min(differences, {}, [](const results::Table& it) { return it.rows.size(); });
    for (const std::vector<results::Cell>& row : nearest.rows)
      changed.insert(std::get<std::string>(row[0]));
  }
  return changed;
}

results::Table system_table(const SystemDescription& system, bool all) {
  results::Table table{{"property", "value"}};
  for (const auto& [property, values] : system) {
    if (all || !property.starts_with(variables_prefix))
      table.rows.push_back({property, abridged(values)});
  }
  return table;
}

results::Table system_differences(const SystemDescription& before, const SystemDescription& after) {
  std::set<std::pair<bool, std::string>> properties;
  for (const SystemDescription* system : {&before, &after}) {
    for (const auto& [property, values] : *system) {
      properties.emplace(property.starts_with(variables_prefix), property);
    }
  }
  results::Table table{{"property", "old", "new"}};
  for (const auto& [is_variable, property] : properties) {
    const std::set<std::string> was = values_of(before, property);
    const std::set<std::string> is = values_of(after, property);
    if (was != is) table.rows.push_back({property, own_values(was, is), own_values(is, was)});
  }
  return table;
}

std::string render_properties(results::Table table, results::Format format) {
  if (format != results::Format::text) return render(table, format);
  for (std::vector<results::Cell>& row : table.rows) {
    auto& property = std::get<std::string>(row.front());
    if (property == "cores") property += " (in a rank's binding)";
    if (property == "numa_nodes") property += " (ids in a rank's binding)";
  }
  return render(table, format);
}

}  // namespace collscope::analysis
