// A tuner plug-in for NCCL 2.22 and later, which follows the rules in $COLLSCOPE_NCCL_RULES. It
// needs nothing of CUDA or of collscope's library.
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "interpose/nccl_tuner/tuner_rules.hpp"
#include "model/nccl_names.hpp"

namespace {

using collscope::nccl_tuner::TunerRule;
using collscope::nccl_tuner::TunerRules;

// Of NCCL's tuner_v3.h to tuner_v6.h.
using Logger = void (*)(int level, unsigned long flags, const char* file, int line,
                        const char* format, ...);
constexpr int success = 0;
constexpr int warning_level = 2;
constexpr float unavailable = -1;
// NCCL multiplies the cost of a ring by 1024 where that would lose too many digits of 8-bit floats.
// A tuner is not told the datatype, so no rule may choose what costs this many times the least.
// That holds even where the ring was 16 times as cheap as all else.
constexpr float lossy_factor = 64;
constexpr TunerRule any_choice{.algorithm = collscope::nccl_algorithms.size(),
                               .protocol = collscope::nccl_protocols.size()};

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

// Returns the cheapest cell that the rule allows, or null where NCCL can run none of them.
float* cheapest_allowed(const TunerRule& rule, float* costs, int algorithms, int protocols) {
  const auto allows = [](int named, int number, const auto& names) {
    return named == std::ssize(names) || named == number;
  };
  float* best = nullptr;
  for (int cell = 0; cell < algorithms * protocols; ++cell) {
    if (costs[cell] != unavailable &&
        allows(rule.algorithm, cell / protocols, collscope::nccl_algorithms) &&
        allows(rule.protocol, cell % protocols, collscope::nccl_protocols) &&
        (best == nullptr || costs[cell] < *best)) {
      best = &costs[cell];
    }
  }
  return best;
}

// The table is flat, whatever its type says. A cost of 0 wins; where NCCL cannot run the rule's
// choice, its own stands. NCCL marks LL128 as unavailable where that would be unsafe.
int choose(void* context, int collective, std::size_t bytes, int /*operations*/, float** table,
           int algorithms, int protocols, int /*registered*/, int* channels) noexcept {
  if (context == nullptr) return success;
  for (const TunerRule& rule : *static_cast<const TunerRules*>(context)) {
    if (rule.collective != collective || bytes < rule.from_bytes || bytes > rule.to_bytes) continue;
    auto* costs = reinterpret_cast<float*>(table);
    float* best = cheapest_allowed(rule, costs, algorithms, protocols);
    if (best == nullptr ||
        *best > lossy_factor * *cheapest_allowed(any_choice, costs, algorithms, protocols))
      break;
    *best = 0;
    if (rule.channels > 0) *channels = rule.channels;
    break;
  }
  return success;
}

int stop_tuner(void* context) noexcept {
  delete static_cast<TunerRules*>(context);
  return success;
}

int choose_v3(void* context, int collective, std::size_t bytes, int operations, float** table,
              int algorithms, int protocols, int* channels) noexcept {
  return choose(context, collective, bytes, operations, table, algorithms, protocols, 0, channels);
}

int start_tuner_v5(void** context, std::uint64_t /*communicator*/, std::size_t ranks,
                   std::size_t nodes, Logger log, void* /*domains*/, void* /*constants*/) noexcept {
  return start_tuner(ranks, nodes, log, context);
}

}  // namespace

// Each version of the interface is a name and then functions. NCCL takes the newest that it knows.
// Version 2 is left out, since it does not tell a tuner where LL128 is unsafe.
template <class Start, class Choose>
struct NcclTuner {
  const char* name;
  Start* init;
  Choose* get_coll_info;
  decltype(&stop_tuner) destroy = stop_tuner;
  /// Only version 6 reads this far, and null leaves the chunks to NCCL.
  void (*get_chunk_size)() = nullptr;
};
using NcclTunerV5 = NcclTuner<decltype(start_tuner_v5), decltype(choose)>;

// NOLINTBEGIN(readability-identifier-naming): the names that NCCL looks for
extern "C" const NcclTuner<decltype(start_tuner), decltype(choose_v3)> ncclTunerPlugin_v3{
    "collscope", start_tuner, choose_v3};
extern "C" const NcclTuner<decltype(start_tuner), decltype(choose)> ncclTunerPlugin_v4{
    "collscope", start_tuner, choose};
extern "C" const NcclTunerV5 ncclTunerPlugin_v5{"collscope", start_tuner_v5, choose};
extern "C" const NcclTunerV5 ncclTunerPlugin_v6{"collscope", start_tuner_v5, choose};
// NOLINTEND(readability-identifier-naming)
