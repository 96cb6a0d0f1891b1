// How a simulated launch is described to its runner, which needs no launcher.
#pragma once

#include <array>
#include <string_view>

namespace collscope {

inline constexpr const char* simulated_ranks_variable = "COLLSCOPE_RANKS";
inline constexpr const char* simulated_ranks_per_node_variable = "COLLSCOPE_RANKS_PER_NODE";
/// One of the shipped platforms, or the path of an XML file.
inline constexpr const char* platform_variable = "COLLSCOPE_PLATFORM";

/// These two have their units: `12.5GB/s`, `500ns`.
inline constexpr const char* bandwidth_variable = "COLLSCOPE_BANDWIDTH";
inline constexpr const char* latency_variable = "COLLSCOPE_LATENCY";
inline constexpr const char* machine_nodes_variable = "COLLSCOPE_MACHINE_NODES";
/// Groups and their ranks, as in `8x2 9x7`, or the path of a run directory.
inline constexpr const char* placement_variable = "COLLSCOPE_PLACEMENT";

struct SimulationSetting {
  std::string_view name;
  const char* variable;
};
inline constexpr std::array<SimulationSetting, 5> simulation_settings{
    {{"platform", platform_variable},
     {"bandwidth", bandwidth_variable},
     {"latency", latency_variable},
     {"machine_nodes", machine_nodes_variable},
     {"placement", placement_variable}}};

/// Null for a setting of real libraries.
constexpr const char* simulation_variable_of(std::string_view setting) {
  for (const auto& [name, variable] : simulation_settings) {
    if (name == setting) return variable;
  }
  return nullptr;
}

/// The default first.
inline constexpr std::array shipped_platforms{"dragonfly", "fattree", "torus"};

}  // namespace collscope
