// MPI's handles and error codes in C++ terms.
#pragma once

#include <map>
#include <string>
#include <utility>

#include <collscope/implementation.hpp>
#include <mpi.h>

namespace collscope::mpi {

/// Throws std::runtime_error with the library's text for the code.
[[noreturn]] void throw_mpi_error(int code);

inline void check_mpi(int code) {
  if (code != MPI_SUCCESS) [[unlikely]] {
    throw_mpi_error(code);
  }
}

inline int rank_in(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int ranks_in(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

/// 16-bit floats are moved as integers.
MPI_Datatype mpi_datatype(Datatype datatype);
MPI_Op mpi_op(Op op);

/// Makes `mpi_op` ask this function. A simulation does so at its start, to charge for reductions.
void use_operators(MPI_Op (*operator_for)(Op));

[[noreturn]] void abort_ranks(int exit_code);

/// For a datatype or an op that MPI's own reductions lack.
Refusal refuse_reduction(const Call& call);

/// The keys and values of an MPI_Info.
using Hints = std::map<std::string, std::string>;

/// A predefined datatype or, with a stride above 1, a derived one whose elements lie that far
/// apart.
class ElementType {
 public:
  ElementType(Datatype datatype, int stride);
  ~ElementType();
  ElementType(const ElementType&) = delete;
  ElementType& operator=(const ElementType&) = delete;

  MPI_Datatype get() const { return type_; }

 private:
  MPI_Datatype type_;
  bool is_derived_;
};

/// Owns a communicator whose calls return their errors.
class Communicator {
 public:
  /// With the ranks of this rank's group, in the order of `world`. Collective.
  explicit Communicator(Split split = {}, const Hints& hints = {}, MPI_Comm world = MPI_COMM_WORLD);
  /// With these ranks of `parent`, which all call it.
  Communicator(const Communicator& parent, const std::vector<int>& members);
  /// Takes one over.
  explicit Communicator(MPI_Comm comm);
  ~Communicator();
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  MPI_Comm get() const { return comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

/// Lets the library make progress, for a rank that waits outside it.
inline void poll_library(MPI_Comm comm) {
  constexpr int unused_tag = 1;  // so it finds no message, and has to look for one
  int found = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, unused_tag, comm, &found, MPI_STATUS_IGNORE);
}

}  // namespace collscope::mpi
