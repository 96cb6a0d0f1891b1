#include "formats/rules/safe_rules.hpp"

#include <fcntl.h>

#include <algorithm>

#include "formats/rules/writers.hpp"
#include "model/algorithm_name.hpp"
#include "support/json_file.hpp"
#include "support/text.hpp"

namespace collscope::rules {
namespace {

Refusal refuse_stored_rule(const Rule& rule, const Catalogue& catalogue, bool commutative) {
  if (rule.layer != Layer::library || rule.series.memory == Memory::device) return std::nullopt;
  if (Refusal reason = refuse_in_file(catalogue, rule, commutative)) {
    return reason;
  }
  if (rule.to_bytes == any_size && rule.series.collective != Collective::barrier) {
    return "it reaches sizes that were never checked";
  }
  return std::nullopt;
}

}  // namespace

Catalogue recover_catalogue(const DecisionTable& table, const fs::path& directory) {
  Catalogue catalogue;
  catalogue.library = table.library;
  catalogue.family = table.family;
  const std::vector<Parameter> parameters{
      {"fanout", Parameter::Kind::integer, "0", ""}, segment_parameter("0"), radix_parameter(2)};
  const RulesByCollective grouped = group_library_rules(table.rules);
  for (const auto& [collective, by_ranks] : grouped) {
    for (const auto& [ranks, rules] : by_ranks) {
      for (const Rule& rule : rules) {
        if (catalogue.find(collective, rule.algorithm) != nullptr) continue;
        catalogue.entries.push_back(
            {collective, without_parameters(rule.algorithm), "", parameters});
      }
    }
  }
  const auto recover = [&](const char* file, auto from_text) {
    if (!table.checksums.contains(file)) return;
    support::read_json_file(directory / file,
                            [&](const std::string& text) { from_text(grouped, text, catalogue); });
  };
  if (table.family == LibraryFamily::openmpi) recover(open_mpi_file, recover_open_mpi_catalogue);
  if (table.family == LibraryFamily::mpich) recover(mpich_file, recover_mpich_catalogue);
  return catalogue;
}

std::vector<std::string> leave_out_unsafe_rules(DecisionTable& table, const Catalogue& catalogue) {
  std::vector<std::string> sentences;
  std::erase_if(table.settings, [&](const auto& setting) {
    const auto& [name, value] = setting;
    if (!forces_an_algorithm(name) || table.variables.erase(name) == 0) return false;
    sentences.push_back(fmt::format(
        "{}={} is left out: it would force an algorithm on calls that were never checked", name,
        value));
    table.settings_gain.reset();
    return true;
  });
  for (Rule& rule : table.rules) {
    rule.objection = refuse_stored_rule(rule, catalogue, table.commutative).value_or("");
  }
  object_to_further_rank_counts(table);
  for (const Rule& rule : table.rules) {
    if (rule.objection.empty()) continue;
    sentences.push_back(fmt::format("{} is left out: {}", describe(rule), rule.objection));
  }
  table.set_aside_objected_rules();
  return sentences;
}

void remove_library_files(DecisionTable& table) {
  for (const auto& [variable, file] : table.file_variables) table.checksums.erase(file);
  table.checksums.erase(open_mpi_json_file);
  table.file_variables.clear();
  std::erase_if(table.variables, [&](const auto& variable) {
    const std::string& name = variable.first;
    return std::ranges::count(table.settings, name, &Settings::value_type::first) == 0 &&
           (name.starts_with("I_MPI_ADJUST_") ||
            support::glob_matches("MPIR_CVAR_*_DEVICE_COLLECTIVE", name) ||
            name == "OMPI_MCA_coll_tuned_use_dynamic_rules" || name == "NCCL_TUNER_PLUGIN");
  });
}

SafeEnvironment safe_environment_of(DecisionTable table, const fs::path& directory,
                                    const fs::path& scratch) {
  SafeEnvironment safe{environment_of(table, directory)};
  // A table that was written by hand may have rules and no file, and those reach no library.
  if (table.family != LibraryFamily::intelmpi && !table.checksums.contains(open_mpi_file) &&
      !table.checksums.contains(mpich_file)) {
    table.rules.clear();
  }
  const Catalogue catalogue = recover_catalogue(table, directory);
  safe.warnings = leave_out_unsafe_rules(table, catalogue);
  if (table.family == LibraryFamily::intelmpi && safe.warnings.empty() &&
      !std::ranges::includes(table.variables,
                             write_library_files(table.rules, catalogue).variables)) {
    safe.warnings.emplace_back(
        "its variables would let Intel MPI apply a rule to every size, so they are written anew");
  }
  if (safe.warnings.empty()) return safe;
  safe.warnings.push_back(
      fmt::format("`collscope tune --recheck {}` mends the table and its env.sh",
                  support::shell_quote(directory.string())));
  remove_library_files(table);
  // NCCL's rules stay as they are.
  std::erase_if(safe.variables,
                [](const auto& it) { return it.first.find("NCCL_") == std::string::npos; });
  std::erase_if(table.rules, [](const Rule& it) { return it.series.memory == Memory::device; });
  const LibraryFiles files = write_library_files(table.rules, catalogue);
  safe.variables.insert(table.variables.begin(), table.variables.end());
  safe.variables.insert(files.variables.begin(), files.variables.end());
  for (const auto& [variable, name] : files.file_variables) {
    const fs::path path =
        scratch.empty() ? safe.files.emplace_back(std::make_unique<support::MemoryFile>())->path()
                        : scratch / name;
    support::File(path, O_WRONLY | O_CREAT).write(files.contents.at(name));
    safe.variables[variable] = path;
  }
  return safe;
}

}  // namespace collscope::rules
