#include "tune/publish.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "config/settings.hpp"
#include "formats/rules/env_script.hpp"
#include "host/process.hpp"
#include "schedule/registry.hpp"
#include "support/text_file.hpp"

namespace collscope::tune {
namespace {

void add_settings(rules::DecisionTable& table, const Catalogue& catalogue) {
  int nodes = 1;
  for (const rules::Rule& rule : table.rules) nodes = std::max(nodes, rule.series.nodes);
  const config::ResolvedSettings resolved =
      config::resolve_settings(table.settings, catalogue, nodes);
  for (const auto* settings : {&resolved.of_launch, &resolved.of_case}) {
    for (const AppliedSetting& setting : *settings) {
      table.variables.insert(setting.variables.begin(), setting.variables.end());
      if (!setting.variables.empty() || setting.value == library_default) continue;
      table.add_note(fmt::format("No variable stands for {}={}; ask your launcher for it",
                                 setting.name, setting.value));
    }
  }
  if (!resolved.of_case.empty()) {
    for (const std::string& variable : catalogue.forcing_environment) {
      if (variable.ends_with("=1")) table.variables[variable.substr(0, variable.size() - 2)] = "1";
    }
  }
}

void add_programs(rules::DecisionTable& table, const fs::path& directory) {
  for (const rules::Rule& rule : table.rules) {
    const std::string file = rules::program_file_of(rule);
    for (const RegisteredAlgorithm* entry : registered_algorithms()) {
      if (!entry->program || entry->algorithm.name + ".xml" != file ||
          entry->algorithm.collective != rule.series.collective)
        continue;
      const std::string content = support::read_users_file(entry->file, 256);
      support::replace_file(directory / file, content);
      table.checksums[file] = rules::checksum_of(content);
    }
  }
}

}  // namespace

void add_files(rules::DecisionTable& table, const rules::LibraryFiles& files,
               const fs::path& directory) {
  fs::create_directories(directory);
  table.variables.insert(files.variables.begin(), files.variables.end());
  table.file_variables = files.file_variables;
  for (const auto& [name, content] : files.contents) {
    support::replace_file(directory / name, content);
    table.checksums[name] = rules::checksum_of(content);
  }
  if (files.contents.contains("nccl.conf")) {
    table.variables["NCCL_TUNER_PLUGIN"] = host::library_path("libcollscope-nccl-tuner.so");
  }
}

void publish(rules::DecisionTable& table, const Catalogue& catalogue, const fs::path& directory) {
  if (!catalogue.is_simulated()) add_settings(table, catalogue);
  const rules::LibraryFiles files = rules::write_library_files(table.rules, catalogue);
  add_files(table, files, directory);
  add_programs(table, directory);
  if (files.contents.contains(rules::open_mpi_file) && !catalogue.forcing_changes_default.empty()) {
    table.add_note(catalogue.forcing_changes_default +
                   " here; the new file replaces any other, outside its rules too");
  }
  const auto is_intels = [](const auto& it) { return it.first.starts_with("I_MPI_ADJUST_"); };
  if (std::ranges::any_of(files.variables, is_intels)) {
    table.add_note(
        "Intel MPI applies its rules to communicators of every size, and gives up its own tuned "
        "choice for the other calls of their collectives");
  }
  for (const auto& [name, text] :
       rules::write_env_scripts(table, files, fs::absolute(directory).lexically_normal())) {
    support::replace_file(directory / name, text);
  }
  support::replace_file(directory / "table.json", to_json(table));
}

}  // namespace collscope::tune
