// NCCL's algorithms and protocols. They are the same in every build, so no GPU is asked.
#pragma once

#include <collscope/implementation.hpp>

#include "model/catalogue.hpp"

namespace collscope {

inline constexpr std::string_view nccl_prefix = "nccl/";
inline constexpr const char* nccl_default = "nccl/default";
/// After the name of a reference algorithm.
inline constexpr std::string_view nccl_executor = "@nccl";

/// Both in the order of NCCL's own numbers. Its variables spell them without underscores.
inline constexpr std::array nccl_algorithms{
    "tree", "ring", "collnet_direct", "collnet_chain", "nvls", "nvls_tree", "pat"};
inline constexpr std::array nccl_protocols{"ll", "ll128", "simple"};

/// Empty leaves it to NCCL.
struct NcclChoice {
  std::string algorithm{};
  std::string protocol{};

  auto operator<=>(const NcclChoice&) const = default;
};

/// Of `nccl/default`, `nccl/ring` or `nccl/ring+ll128`, with or without parameters.
NcclChoice nccl_choice_of(std::string_view name);
/// For `nccl/*` and `ref/*@nccl`.
bool runs_on_nccl(std::string_view name);

/// Why no machine can run this choice for this collective.
Refusal refuse_nccl_choice(Collective collective, const NcclChoice& choice);
/// `graph` and `registered`, which everything that runs on NCCL takes.
std::vector<Parameter> nccl_parameters();
/// Every combination, so that an invalid one can be named and told why; wildcards take the valid.
std::vector<Catalogue::Entry> nccl_entries();

}  // namespace collscope
