// What `shm/auto` chooses, and the values that parameters take when left open.
#pragma once

#include "model/shm_names.hpp"

namespace collscope::shm {

bool can_copy_once(const Problem& problem);
ShmForm best_form(const Problem& problem, bool has_cross_memory);
Count usual_piece_bytes(const Problem& problem, ShmForm form);
/// Whether to write the output past the caches.
bool should_stream(const Problem& problem);

/// The `ref/` algorithm between the nodes, where the name gives none.
std::string usual_between(Collective collective, Count bytes);

}  // namespace collscope::shm
