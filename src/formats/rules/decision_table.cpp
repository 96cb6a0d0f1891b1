#include "formats/rules/decision_table.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "formats/exchange/algorithm_files.hpp"
#include "model/algorithm_id.hpp"
#include "support/random.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::rules {

void sort_rules(std::vector<Rule>& rules) {
  std::ranges::sort(rules, {},
                    [](const Rule& it) { return std::tuple(it.series, it.layer, it.from_bytes); });
}

bool matches(const Series& of_rule, const Series& of_call) {
  return of_rule.collective == of_call.collective && of_rule.ranks == of_call.ranks &&
         of_rule.memory == of_call.memory && of_rule.mode == of_call.mode &&
         (of_rule.nodes == 0 || of_call.nodes == 0 || of_rule.nodes == of_call.nodes);
}

void DecisionTable::add_note(const std::string& note) {
  if (std::ranges::count(notes, note) == 0) notes.push_back(note);
}

bool DecisionTable::set_aside_objected_rules() {
  const auto has_objection = [](const Rule& rule) { return !rule.objection.empty(); };
  std::ranges::copy_if(rules, std::back_inserter(rejected), has_objection);
  return std::erase_if(rules, has_objection) > 0;
}

std::string function_name(Collective collective, Mode mode) {
  return support::to_lower(mpi_function_name(collective, mode));
}

std::string describe_range(int least, int most) {
  return least == most ? std::to_string(least) : fmt::format("{}-{}", least, most);
}

std::string describe_ranks(const Rule& rule) {
  return describe_range(rule.series.ranks, rule.most_ranks()) +
         (rule.most_ranks() == 1 ? " rank" : " ranks");
}

std::string describe_sizes(const Rule& rule) {
  if (rule.to_bytes == any_size || rule.series.collective == Collective::barrier) {
    return rule.from_bytes == 0 ? "any" : "from " + support::format_size(rule.from_bytes);
  }
  if (rule.from_bytes == rule.to_bytes) return support::format_size(rule.from_bytes);
  const bool stops_short = rule.to_bytes % 2 == 1;
  return fmt::format("{} to {}{}", support::format_size(rule.from_bytes), stops_short ? "<" : "",
                     support::format_size(rule.to_bytes + (stops_short ? 1 : 0)));
}

std::string describe(const Rule& rule) {
  const std::string sizes = describe_sizes(rule);
  return fmt::format("{} for {} on {} ({})", rule.algorithm, function_name(rule.series),
                     describe_ranks(rule), sizes == "any" ? "any size" : sizes);
}

std::string program_file_of(const Rule& rule) {
  if (AlgorithmId(rule.algorithm).family != "msccl") return "";
  const fs::path name = rule.algorithm.substr(0, rule.algorithm.find_first_of("@:"));
  return name.filename().string() + ".xml";
}

void load_programs(const DecisionTable& table, const fs::path& directory) {
  for (const Rule& rule : table.rules) {
    if (const std::string file = program_file_of(rule); !file.empty())
      exchange::load_msccl(directory / file);
  }
}

std::string checksum_of(std::string_view content) {
  return fmt::format("{:016x}", support::hash_of(content));
}

std::map<std::string, std::string> environment_of(const DecisionTable& table,
                                                  const fs::path& directory) {
  std::map<std::string, std::string> environment = table.variables;
  for (const auto& [name, file] : table.file_variables) environment[name] = directory / file;
  return environment;
}

}  // namespace collscope::rules
