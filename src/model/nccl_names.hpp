// NCCL's algorithms and protocols. They are the same in every build, so no GPU is asked.
#pragma once

#include <array>
#include <string>

#include <collscope/implementation.hpp>

namespace collscope {

inline constexpr const char* nccl_default = "nccl/default";

/// Both in the order of NCCL's own numbers. Its variables spell them without underscores.
inline constexpr std::array nccl_algorithms{
    "tree", "ring", "collnet_direct", "collnet_chain", "nvls", "nvls_tree", "pat"};
inline constexpr std::array nccl_protocols{"ll", "ll128", "simple"};
inline constexpr int nccl_most_channels = 64;

/// Empty leaves it to NCCL.
struct NcclChoice {
  std::string algorithm{};
  std::string protocol{};
  /// The most channels; 0 leaves that to NCCL too.
  int channels = 0;

  auto operator<=>(const NcclChoice&) const = default;
};

/// Of `nccl/default`, `nccl/ring` or `nccl/ring+ll128`, with or without parameters.
NcclChoice nccl_choice_of(std::string_view name);
/// Why no machine can run this choice for this collective.
Refusal refuse_nccl_choice(Collective collective, const NcclChoice& choice);

}  // namespace collscope
