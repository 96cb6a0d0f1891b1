// A tuner plug-in for NCCL 2.24 to 2.30, which follows the rules in $COLLSCOPE_NCCL_RULES. It needs
// nothing of CUDA or of collscope's library.
#include <cstdlib>
#include <fstream>

#include "interpose/nccl_tuner/tuner_rules.hpp"
#include "model/nccl_names.hpp"

namespace {

using collscope::nccl_tuner::TunerRule;
using collscope::nccl_tuner::TunerRules;

// Of NCCL's tuner_v4.h.
using Logger = void (*)(int level, unsigned long flags, const char* file, int line,
                        const char* format, ...);
constexpr int success = 0;
constexpr int warning_level = 2;
constexpr float unavailable = -1;

int start_tuner(std::size_t ranks, std::size_t nodes, Logger log, void** context) noexcept {
  const char* path = std::getenv("COLLSCOPE_NCCL_RULES");
  std::ifstream file(path != nullptr ? path : "");
  std::optional<TunerRules> rules = collscope::nccl_tuner::read_tuner_rules(file, ranks, nodes);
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
