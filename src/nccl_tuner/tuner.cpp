// A tuner plug-in for NCCL 2.24 to 2.30, which follows the rules in $COLLSCOPE_NCCL_RULES. It needs
// nothing of CUDA or of collscope's library.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "core/nccl_names.hpp"

namespace {

// Of NCCL's tuner_v4.h.
using Logger = void (*)(int level, unsigned long flags, const char* file, int line,
                        const char* format, ...);
constexpr int success = 0;
constexpr int warning_level = 2;
constexpr float unavailable = -1;
constexpr std::array collective_names{"bcast", "reduce", "allgather", "reduce_scatter",
                                      "allreduce"};

struct TunerRule {
  int collective = 0;
  std::size_t from_bytes = 0;
  std::size_t to_bytes = 0;
  int algorithm = 0;
  /// Beyond the names for any.
  int protocol = 0;
};
using TunerRules = std::vector<TunerRule>;

template <class Names>
int position_of(const Names& names, const std::string& name) {
  return static_cast<int>(std::find(names.begin(), names.end(), name) - names.begin());
}

// Those for this communicator; nothing unless the whole file is sound.
std::optional<TunerRules> read_tuner_rules(const char* path, std::size_t ranks, std::size_t nodes) {
  std::ifstream file(path);
  TunerRules rules;
  bool has_version = false;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string first;
    if (!(words >> first) || first[0] == '#') continue;
    if (!has_version) {
      int version = 0;
      has_version = first.ends_with("collscope-nccl") && words >> version && version == 1;
      if (!has_version) break;
      continue;
    }
    if (first == "end") return rules;
    TunerRule rule{position_of(collective_names, first)};
    std::size_t its_ranks = 0;
    std::size_t its_nodes = 0;
    std::string algorithm;
    std::string protocol;
    words >> its_ranks >> its_nodes >> rule.from_bytes >> rule.to_bytes >> algorithm >> protocol;
    rule.algorithm = position_of(collscope::nccl_algorithms, algorithm);
    rule.protocol = position_of(collscope::nccl_protocols, protocol);
    if (!words || rule.collective == std::ssize(collective_names) ||
        rule.algorithm == std::ssize(collscope::nccl_algorithms) ||
        (rule.protocol == std::ssize(collscope::nccl_protocols) && protocol != "any")) {
      break;
    }
    if (its_ranks == ranks && (its_nodes == 0 || its_nodes == nodes)) rules.push_back(rule);
  }
  return std::nullopt;
}

int start_tuner(std::size_t ranks, std::size_t nodes, Logger log, void** context) noexcept {
  const char* path = std::getenv("COLLSCOPE_NCCL_RULES");
  std::optional<TunerRules> rules = read_tuner_rules(path != nullptr ? path : "", ranks, nodes);
  if (!rules && log != nullptr) {
    log(warning_level, ~0UL, __FILE__, __LINE__,
        "collscope: $COLLSCOPE_NCCL_RULES (%s) is missing or damaged; NCCL keeps its own choices",
        path != nullptr ? path : "unset");
  }
  *context = new (std::nothrow) TunerRules(std::move(rules).value_or(TunerRules{}));
  return success;
}

// The table is flat, whatever its type says. A cost of 0 wins; where NCCL cannot run the rule's
// choice, its own stands.
int choose(void* context, int collective, std::size_t bytes, int /*operations*/, float** table,
           int algorithms, int protocols, int /*registered*/, int* /*channels*/) noexcept {
  if (context == nullptr) return success;
  for (const TunerRule& rule : *static_cast<const TunerRules*>(context)) {
    if (rule.collective != collective || bytes < rule.from_bytes || bytes > rule.to_bytes ||
        rule.algorithm >= algorithms) {
      continue;
    }
    float* costs = reinterpret_cast<float*>(table) + std::ptrdiff_t{rule.algorithm} * protocols;
    const bool takes_any = rule.protocol == std::ssize(collscope::nccl_protocols);
    float* best = nullptr;
    for (int protocol = 0; protocol < protocols; ++protocol) {
      if (costs[protocol] == unavailable || (!takes_any && protocol != rule.protocol)) continue;
      if (best == nullptr || costs[protocol] < *best) best = &costs[protocol];
    }
    if (best != nullptr) *best = 0;
    break;
  }
  return success;
}

int stop_tuner(void* context) noexcept {
  delete static_cast<TunerRules*>(context);
  return success;
}

}  // namespace

struct NcclTuner {
  const char* name;
  decltype(&start_tuner) init;
  decltype(&choose) get_coll_info;
  decltype(&stop_tuner) destroy;
};

// NOLINTNEXTLINE(readability-identifier-naming): the name that NCCL looks for
extern "C" const NcclTuner ncclTunerPlugin_v4{"collscope", start_tuner, choose, stop_tuner};
