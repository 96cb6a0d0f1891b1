// The names of what communicates one-sidedly or through further ranks, and what each can serve.
#pragma once

#include <collscope/implementation.hpp>

#include "model/catalogue.hpp"

namespace collscope {

/// After the name of a reference algorithm.
inline constexpr std::string_view rma_executor = "@rma";
inline constexpr std::string_view agent_executor = "@agent";

inline constexpr std::string_view shmem_default = "shmem/default";
inline constexpr std::string_view agent_access = "offload/agent";
inline constexpr std::string_view in_network = "offload/in_network";
/// Set for the launches in which OpenSHMEM starts MPI.
inline constexpr const char* shmem_variable = "COLLSCOPE_SHMEM";

bool has_executor(std::string_view name, std::string_view executor);
bool runs_on_agents(std::string_view name);
/// For all of the above, and whatever serves a one-sided operation.
bool is_offloaded(const Case& which);
/// These need launches of their own, so a pattern must name their family.
bool is_named_apart(std::string_view name);

Parameter agents_parameter();
std::vector<Catalogue::Entry> offload_entries(bool has_shmem);
/// Of a parameter that one of those names may give.
Count offload_parameter(std::string_view name, const std::string& parameter);

/// Why the algorithm cannot run in its call's mode, background or groups, on any library.
Refusal refuse_circumstances(const Case& which, bool is_simulated);

}  // namespace collscope
