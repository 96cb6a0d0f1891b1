// An application's buffers, datatypes and operators in our terms.
#pragma once

#include <memory>
#include <optional>

#include <collscope/collective.hpp>
#include <mpi.h>

namespace collscope {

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
TypeFacts facts_of(MPI_Datatype type);
/// Quickly, and only for the usual types; 0 for others.
int predefined_bytes(MPI_Datatype type);
/// Nothing for a user's operator, and for those that our kernels lack.
std::optional<Op> op_of(MPI_Op op);

struct Operand {
  const void* data = nullptr;
  Count count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  TypeFacts facts{};

  Operand() = default;
  Operand(const void* start, Count elements, MPI_Datatype of)
      : data(start), count(elements), type(of), facts(facts_of(of)) {}

  Count bytes() const { return count * facts.bytes; }
  /// One of `blocks` equal blocks.
  Operand block(int index, int blocks) const;
  void pack(std::byte* to) const;
  void unpack(const std::byte* from) const;
};

/// Working memory that is kept between calls, up to a limit.
class Spare {
 public:
  /// Aligned to a cache line. Earlier content is lost.
  std::byte* at_least(Count bytes);
  void trim() {
    if (bytes_ > most_kept_bytes) *this = {};
  }

 private:
  static constexpr Count most_kept_bytes = 64 << 20;
  std::unique_ptr<std::byte, void (*)(void*)> data_{nullptr, std::free};
  Count bytes_ = 0;
};

}  // namespace collscope
