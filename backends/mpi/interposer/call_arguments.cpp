#include "mpi/interposer/call_arguments.hpp"

#include <bit>

namespace collscope::interposer {

// MPI cannot be asked whether a type is valid or committed. A send to nobody checks both.
std::optional<TypeFacts> checked_facts(const BufferArgument& argument, MPI_Comm self) {
  if (argument.type == MPI_DATATYPE_NULL ||
      MPI_Send(argument.data, 1, argument.type, MPI_PROC_NULL, 0, self) != MPI_SUCCESS) {
    return std::nullopt;
  }
  return facts_of(argument.type);
}

// Types with gaps may interleave in one buffer, which is legal. The libraries compare the starts
// of the buffers, and of this rank's block in the longer one.
bool are_aliased(const Operand& send, const Operand& receive, int rank, int ranks) {
  if (send.facts.is_dense && receive.facts.is_dense) {
    const auto distance = std::bit_cast<Count>(receive.data) - std::bit_cast<Count>(send.data);
    return distance < send.bytes() && -distance < receive.bytes();
  }
  if (send.type != receive.type) return false;
  const auto own_block = [&](const Operand& it, const Operand& other) {
    return it.count > other.count ? it.block(rank, ranks).data : it.data;
  };
  return send.data == receive.data || own_block(send, receive) == own_block(receive, send);
}

}  // namespace collscope::interposer
