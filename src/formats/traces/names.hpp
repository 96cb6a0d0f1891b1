// What frameworks call operations, types and groups.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <collscope/collective.hpp>

namespace collscope::traces {

/// Whether an event or a node of this name may be communication. It is looser than every reader,
/// and says what a reader must account for.
bool looks_like_communication(std::string_view name);

/// From any framework's name: `_allgather_base`, `CommType.all_to_all`, `ReduceScatter`.
std::optional<Collective> traced_collective(std::string_view name);
/// `send` or `receive`, from such names as `isend`, `recv 0<-3` and `mscclFuncSend`; else empty.
std::string_view traced_message(std::string_view name);
/// The operation in PyTorch's name for a library's call, such as `nccl:all_reduce`; else empty.
std::string_view library_operation(std::string_view name);

/// From PyTorch's and C++'s names. Types that we lack become others of their size.
std::optional<Datatype> traced_datatype(std::string_view name);
/// Of `[0, 1, 2]`; none if the list is shortened. Throws InputError if it is broken.
std::vector<int> traced_members(std::string_view text);
/// A product that stays far from overflow. Throws InputError.
Count bounded_product(Count a, Count b);

}  // namespace collscope::traces
