#include "interpose/nccl_tuner/tuner_rules.hpp"

#include <algorithm>
#include <array>
#include <sstream>
#include <string>

#include "model/nccl_names.hpp"

namespace collscope::nccl_tuner {
namespace {

// In the order of NCCL's ncclFunc_t.
constexpr std::array collective_names{"bcast", "reduce", "allgather", "reduce_scatter",
                                      "allreduce"};

template <class Names>
int position_of(const Names& names, const std::string& name) {
  return static_cast<int>(std::find(names.begin(), names.end(), name) - names.begin());
}

}  // namespace

std::optional<TunerRules> read_tuner_rules(std::istream& file, std::size_t ranks,
                                           std::size_t nodes) {
  TunerRules rules;
  int version = 0;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string first;
    if (!(words >> first) || first[0] == '#') continue;
    if (version == 0) {
      if (first.ends_with("collscope-nccl") && words >> version && version >= 1 && version <= 3)
        continue;
      break;
    }
    if (first == "end") return rules;
    TunerRule rule{position_of(collective_names, first)};
    std::size_t its_ranks = 0;
    std::size_t its_nodes = 0;
    std::string algorithm;
    std::string protocol;
    words >> its_ranks >> its_nodes >> rule.from_bytes >> rule.to_bytes >> algorithm >> protocol;
    if (version > 1) words >> rule.channels;
    std::size_t most_ranks = its_ranks;
    std::size_t most_nodes = its_nodes;
    if (version > 2) words >> most_ranks >> most_nodes;
    rule.algorithm = position_of(nccl_algorithms, algorithm);
    rule.protocol = position_of(nccl_protocols, protocol);
    if (!words || rule.collective == std::ssize(collective_names) || rule.channels < 0 ||
        rule.channels > nccl_most_channels ||
        (rule.algorithm == std::ssize(nccl_algorithms) && algorithm != "any") ||
        (rule.protocol == std::ssize(nccl_protocols) && protocol != "any")) {
      break;
    }
    const bool fits_nodes = its_nodes == 0 || (its_nodes <= nodes && nodes <= most_nodes);
    if (its_ranks <= ranks && ranks <= most_ranks && fits_nodes) rules.push_back(rule);
  }
  return std::nullopt;
}

}  // namespace collscope::nccl_tuner
