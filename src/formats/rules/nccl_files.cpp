// Rules for NCCL: nccl.conf for our tuner plug-in, and a CSV file for NCCL's example tuner and
// RCCL.
#include <fmt/format.h>

#include "formats/rules/writers.hpp"
#include "model/algorithm_id.hpp"
#include "model/nccl_names.hpp"

namespace collscope::rules {
namespace {

std::string plugin_line(const Rule& rule, const NcclChoice& choice) {
  const auto or_any = [](const std::string& name) { return name.empty() ? "any" : name; };
  return fmt::format("{} {} {} {} {} {} {} {} {} {}\n", name_of(rule.series.collective),
                     rule.series.ranks, rule.series.nodes, rule.from_bytes, rule.to_bytes,
                     or_any(choice.algorithm), or_any(choice.protocol), choice.channels,
                     rule.most_ranks(), rule.most_nodes());
}

// Its readers take a name that they do not know for ring or simple, so it cannot say "any".
std::string csv_line(const Rule& rule, const NcclChoice& choice) {
  const Series& series = rule.series;
  if (rule.prediction) return "";  // It has no ranges of ranks either.
  if (choice.protocol.empty()) {
    return fmt::format("# left out, since it names no protocol: {} for {} of {} to {} bytes\n",
                       rule.algorithm, name_of(series.collective), rule.from_bytes, rule.to_bytes);
  }
  std::string name(series.collective == Collective::bcast ? "broadcast"
                                                          : name_of(series.collective));
  std::erase(name, '_');
  const auto or_any = [](int number) { return number > 0 ? number : -1; };
  return fmt::format("{},{},{},{},{},{},{},{}\n", name, rule.from_bytes, rule.to_bytes,
                     choice.algorithm, choice.protocol, or_any(choice.channels),
                     or_any(series.nodes), series.ranks);
}

}  // namespace

Refusal refuse_in_nccl_files(const std::string& name) {
  for (const auto& [parameter, value] : AlgorithmId(name).parameters()) {
    if (parameter != "channels") return fmt::format("NCCL's tuner cannot set {}", parameter);
  }
  return std::nullopt;
}

// The closing line of nccl.conf shows that it is complete.
void write_nccl_files(const std::vector<Rule>& rules, LibraryFiles& files) {
  std::string for_plugin;
  std::string csv;
  for (const Rule& rule : rules) {
    if (rule.layer != Layer::library || rule.series.memory != Memory::device) continue;
    const NcclChoice choice = nccl_choice_of(rule.algorithm);
    for_plugin += plugin_line(rule, choice);
    csv += csv_line(rule, choice);
  }
  if (for_plugin.empty()) return;
  files.contents["nccl.conf"] =
      "collscope-nccl 3\n"
      "# collective ranks nodes from-bytes to-bytes algorithm protocol channels most-ranks "
      "most-nodes\n" +
      for_plugin + "end\n";
  files.contents["nccl-tuner.csv"] =
      "# collective,from-bytes,to-bytes,algorithm,protocol,channels,nodes,ranks\n" + csv;
  files.file_variables["COLLSCOPE_NCCL_RULES"] = "nccl.conf";
}

}  // namespace collscope::rules
