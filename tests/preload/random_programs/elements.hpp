// The basic types of random calls.
#pragma once

#include <array>

#include <mpi.h>

#include "dice.hpp"

// Small numbers, whose sums and products are exact in any order.
template <class T>
void fill(void* data, int count, std::uint64_t seed) {
  for (int i = 0; i < count; ++i)
    static_cast<T*>(data)[i] = static_cast<T>(1 + (seed >> i % 61U) % 2 + (i / 61 + seed) % 2);
}

struct Element {
  const char* name;
  MPI_Datatype type;
  void (*fill)(void*, int, std::uint64_t);
  bool is_integer;
};

inline Element random_element(Dice& dice) {
  const std::array elements{Element{"int", MPI_INT, fill<int>, true},
                            Element{"double", MPI_DOUBLE, fill<double>, false},
                            Element{"float", MPI_FLOAT, fill<float>, false},
                            Element{"long", MPI_LONG, fill<long>, true},
                            Element{"short", MPI_SHORT, fill<short>, true},
                            Element{"uint8", MPI_UINT8_T, fill<std::uint8_t>, true}};
  return dice.pick(elements);
}

/// Mostly short, since those are quick; some span several rounds of the shared memory's ring.
inline int random_count(Dice& dice) {
  return dice.below(2 << dice.below(dice.one_in(12) ? 17 : 11));
}
