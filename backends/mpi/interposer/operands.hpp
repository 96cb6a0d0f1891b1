// An application's buffers, datatypes and operators in our terms.
#pragma once

#include <optional>
#include <span>

#include <collscope/collective.hpp>
#include <mpi.h>

namespace collscope::interposer {

struct TypeFacts {
  /// Of the type's signature, on which the ranks agree whatever their types.
  Count bytes = 0;
  /// The data lies in order, from the buffer's start and without gaps.
  bool is_dense = false;
  /// What a dense type is a run of, if our kernels know it.
  std::optional<Datatype> element{};
};

/// After MPI has started, and before the rest.
void learn_predefined_types();
/// Quickly, and only for the predefined types that our kernels know; null for others.
const TypeFacts* predefined_facts(MPI_Datatype type);
/// The type must be valid, or null.
TypeFacts facts_of(MPI_Datatype type);
/// Nothing for a user's operator, and for those that our kernels lack.
std::optional<Op> op_of(MPI_Op op);

/// A block of an uneven call, in elements of its type.
struct Piece {
  Count displacement = 0;
  Count count = 0;
};

struct Operand {
  const void* data = nullptr;
  Count count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  TypeFacts facts{};
  /// Empty unless the elements lie in blocks that do not follow each other.
  std::span<const Piece> pieces{};

  Count bytes() const { return count * facts.bytes; }
  bool is_contiguous() const { return facts.is_dense && pieces.empty(); }
  Operand part(Piece piece) const;
  /// One of `blocks` equal blocks.
  Operand block(int index, int blocks) const;
  /// For at most 2 GiB. `comm` must return its errors.
  void pack(std::byte* to, MPI_Comm comm) const;
  void unpack(const std::byte* from, MPI_Comm comm) const;
};

}  // namespace collscope::interposer
