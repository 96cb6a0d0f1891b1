// How a simulated launch is described to its runner, which needs no launcher.
#pragma once

#include <array>

namespace collscope {

inline constexpr const char* simulated_ranks_variable = "COLLSCOPE_RANKS";
inline constexpr const char* simulated_ranks_per_node_variable = "COLLSCOPE_RANKS_PER_NODE";
/// One of the shipped platforms, or the path of an XML file.
inline constexpr const char* platform_variable = "COLLSCOPE_PLATFORM";

/// The default first.
inline constexpr std::array shipped_platforms{"dragonfly", "fattree", "torus"};

}  // namespace collscope
