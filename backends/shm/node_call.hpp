// A collective among the ranks of one node.
#pragma once

#include "model/shm_names.hpp"
#include "shm/node.hpp"

namespace collscope::shm {

/// Why a form cannot serve this call on any machine.
Refusal refuse_on_node(const Call& call, const ShmChoice& choice);

/// The problem has the node's ranks; a gather or scatter may have `block_counts`. The
/// node must outlive the result. Communicates nothing, and throws Unsupported
/// where single copies are asked for and forbidden.
std::unique_ptr<Prepared> prepare_on_node(Node& node, const Problem& problem, Datatype datatype,
                                          Op op, const ShmChoice& choice);

}  // namespace collscope::shm
