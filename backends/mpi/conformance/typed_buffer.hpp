// Memory for one argument of a call, with the datatype that describes it.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include <collscope/collective.hpp>
#include <mpi.h>

namespace collscope::conformance {

/// Gives the bits of each element by its index. Those beyond the element's width do not count.
using Values = std::function<std::uint64_t(Count)>;

/// What a buffer holds until it is filled, and what its gaps and margins must always hold.
inline std::uint64_t untouched(Count /*index*/) {
  return 0xa5a5a5a5a5a5a5a5;
}

class TypedBuffer {
 public:
  enum class Form {
    basic,
    one_element,  ///< a block is one element of a derived type
    gaps,         ///< a gap as wide as an element comes before each
  };

  /// It holds `blocks` blocks of `count` elements of the type `basic`.
  TypedBuffer(MPI_Datatype basic, Form form, int count, Count blocks);
  ~TypedBuffer();
  TypedBuffer(const TypedBuffer&) = delete;
  TypedBuffer& operator=(const TypedBuffer&) = delete;

  /// Null if it has no blocks, as on a rank where MPI ignores the argument.
  void* data();
  MPI_Datatype type() const { return type_; }
  /// Of one block, in elements of that type.
  int count() const { return count_; }

  void fill(const Values& values);
  /// Compares the elements from `first` up to `end`, the gaps between them, and both margins.
  bool holds(const Values& values, Count first = 0,
             Count end = std::numeric_limits<Count>::max()) const;

 private:
  Count offset_of(Count index) const;

  MPI_Datatype type_;
  Form form_;
  int count_;
  int element_bytes_ = 0;
  Count blocks_;
  Count elements_;
  std::vector<unsigned char> bytes_;
};

}  // namespace collscope::conformance
