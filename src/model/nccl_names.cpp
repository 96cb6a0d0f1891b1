#include "model/nccl_names.hpp"

#include <fmt/format.h>

#include "model/algorithm_id.hpp"
#include "support/text.hpp"

namespace collscope {

NcclChoice nccl_choice_of(std::string_view name) {
  const AlgorithmId id(name);
  if (id.family != "nccl") return {};
  const auto channels = static_cast<int>(id.number("channels", 0));
  if (id.name == default_algorithm) return {.channels = channels};
  const std::vector<std::string> parts = support::split(id.name, '+');
  return {parts[0], parts.size() > 1 ? parts[1] : "", channels};
}

Refusal refuse_nccl_choice(Collective collective, const NcclChoice& choice) {
  using enum Collective;
  const auto& [algorithm, protocol, channels] = choice;
  if (algorithm.empty()) return std::nullopt;
  if (base_of(collective) == alltoall || collective == gather || collective == scatter) {
    return fmt::format("NCCL's {} is sends and receives, with no algorithm to choose",
                       name_of(collective));
  }
  const bool has_it =
      collective == allreduce ? algorithm != "pat"
      : has_root(collective)
          ? algorithm == "ring"
          : support::glob_matches("@(ring|pat|nvls|collnet_direct)", algorithm, true);
  if (!has_it) {
    return fmt::format("NCCL has no {} algorithm for {}", algorithm, name_of(collective));
  }
  if (protocol.starts_with("ll") && algorithm != "ring" && algorithm != "tree") {
    return fmt::format("only ring and tree take the {} protocol", protocol);
  }
  return std::nullopt;
}

}  // namespace collscope
