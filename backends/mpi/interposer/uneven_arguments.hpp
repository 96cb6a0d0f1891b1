// The arguments of the collectives that take a count for each rank.
#pragma once

#include <vector>

#include "mpi/interposer/call_arguments.hpp"

namespace collscope::interposer {

/// An application's array of counts or displacements, in the ordinary or the large-count form.
class Integers {
 public:
  Integers() = default;
  template <class Integer>
  Integers(const Integer* values)  // NOLINT(*-explicit-*)
      : values_(values), is_wide_(sizeof(Integer) == sizeof(Count)) {}

  bool is_null() const { return values_ == nullptr; }
  Count operator[](int i) const {
    return is_wide_ ? static_cast<const MPI_Aint*>(values_)[i]
                    : static_cast<const int*>(values_)[i];
  }

 private:
  const void* values_ = nullptr;
  bool is_wide_ = false;
};

/// A buffer of one block has `count`, and one with a block for each rank has the arrays.
struct UnevenBuffer {
  const void* data = nullptr;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  Count count = 0;
  Integers counts{};
  Integers displacements{};
};

/// A reduce_scatter gives its counts with `send`, and no displacements.
struct UnevenArguments {
  UnevenBuffer send{};
  UnevenBuffer receive{};
  MPI_Op op = MPI_OP_NULL;
  int root = 0;
};

/// What is worked out for each call, kept so that a call allocates nothing.
struct UnevenWorkspace {
  /// In bytes, or for a reduction in elements. Counts that this rank does not know are 0.
  Problem problem;
  std::vector<Piece> sent;
  std::vector<Piece> received;
};

struct UnevenOperands {
  Validity validity = Validity::valid;
  /// One that this rank lacks, or gives as MPI_IN_PLACE, is empty.
  Operand send{};
  Operand receive{};
  bool in_place = false;
  /// In place, this rank's block of the buffer that has one for each rank.
  Operand own_block{};
};

/// Also fills `workspace`, to which the result refers. `self` must return its errors.
UnevenOperands examine_uneven(Collective collective, const UnevenArguments& given, int rank,
                              int ranks, MPI_Comm self, UnevenWorkspace& workspace);

}  // namespace collscope::interposer
