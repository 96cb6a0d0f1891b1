#include "tune/publish.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "config/settings.hpp"
#include "formats/rules/env_script.hpp"
#include "host/process.hpp"
#include "schedule/registry.hpp"
#include "support/text_file.hpp"

namespace collscope {
namespace {

void add_settings(DecisionTable& table, const Catalogue& catalogue) {
  int nodes = 1;
  for (const Rule& rule : table.rules) nodes = std::max(nodes, rule.series.nodes);
  const ResolvedSettings resolved = resolve_settings(table.settings, catalogue, nodes);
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

void add_programs(DecisionTable& table, const fs::path& directory) {
  for (const Rule& rule : table.rules) {
    const std::string file = program_file_of(rule);
    for (const RegisteredAlgorithm* entry : registered_algorithms()) {
      if (!entry->program || entry->algorithm.name + ".xml" != file ||
          entry->algorithm.collective != rule.series.collective)
        continue;
      const std::string content = read_users_file(entry->file, 256);
      replace_file(directory / file, content);
      table.checksums[file] = checksum_of(content);
    }
  }
}

}  // namespace

void add_files(DecisionTable& table, const LibraryFiles& files, const fs::path& directory) {
  fs::create_directories(directory);
  table.variables.insert(files.variables.begin(), files.variables.end());
  table.file_variables = files.file_variables;
  for (const auto& [name, content] : files.contents) {
    replace_file(directory / name, content);
    table.checksums[name] = checksum_of(content);
  }
  if (files.contents.contains("nccl.conf")) {
    table.variables["NCCL_TUNER_PLUGIN"] = library_path("libcollscope-nccl-tuner.so");
  }
}

void publish(DecisionTable& table, const Catalogue& catalogue, const fs::path& directory) {
  if (!catalogue.is_simulated()) add_settings(table, catalogue);
  const LibraryFiles files = write_library_files(table.rules, catalogue);
  add_files(table, files, directory);
  add_programs(table, directory);
  if (files.contents.contains(open_mpi_file) && !catalogue.forcing_changes_default.empty()) {
    table.add_note(catalogue.forcing_changes_default +
                   " here; the new file replaces any other, outside its rules too");
  }
  for (const auto& [name, text] :
       write_env_scripts(table, files, fs::absolute(directory).lexically_normal())) {
    replace_file(directory / name, text);
  }
  replace_file(directory / "table.json", to_json(table));
}

}  // namespace collscope
