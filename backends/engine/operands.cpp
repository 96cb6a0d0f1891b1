#include "engine/operands.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "mpi/handles.hpp"

namespace collscope {
namespace {

// Filled once, before any other thread may call MPI.
std::vector<std::pair<MPI_Datatype, TypeFacts>> predefined_types;

// A Fortran type's size depends on how the library was built.
void learn_type(MPI_Datatype type, Datatype narrowest) {
  if (type == MPI_DATATYPE_NULL) return;
  int bytes = 0;
  MPI_Type_size(type, &bytes);
  const int doublings = std::countr_zero(static_cast<unsigned>(bytes / size_bytes(narrowest)));
  if (!std::has_single_bit(static_cast<unsigned>(bytes)) || bytes > 8) return;
  predefined_types.push_back(
      {type, {bytes, true, static_cast<Datatype>(static_cast<int>(narrowest) + doublings)}});
}

// Size and extent do not show whether a derived type keeps its elements in order, so only those
// made by duplication and repetition count as dense.
TypeFacts ask_about(MPI_Datatype type) {
  MPI_Count bytes = 0;
  MPI_Type_size_x(type, &bytes);
  int integers = 0;
  int addresses = 0;
  int types = 0;
  int combiner = 0;
#if MPI_VERSION >= 4
  // The older call fails on a type that was made with large counts.
  std::array<MPI_Count, 4> counts{};
  MPI_Type_get_envelope_c(type, counts.data(), &counts[1], &counts[2], &counts[3], &combiner);
  if (counts[2] > 0) return {bytes};
#endif
  MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
  if (combiner == MPI_COMBINER_NAMED) {
    MPI_Aint lower = 0;
    MPI_Aint extent = 0;
    MPI_Type_get_extent(type, &lower, &extent);
    return {bytes, lower == 0 && extent == bytes};
  }
  if (combiner != MPI_COMBINER_DUP && combiner != MPI_COMBINER_CONTIGUOUS) return {bytes};
  int repeats = 0;
  MPI_Aint unused = 0;
  MPI_Datatype inner = MPI_DATATYPE_NULL;
  MPI_Type_get_contents(type, integers, addresses, types, &repeats, &unused, &inner);
  TypeFacts facts = facts_of(inner);
#if MPI_VERSION >= 4
  MPI_Type_get_envelope_c(inner, counts.data(), &counts[1], &counts[2], &counts[3], &combiner);
#else
  MPI_Type_get_envelope(inner, &integers, &addresses, &types, &combiner);
#endif
  if (combiner != MPI_COMBINER_NAMED && combiner != MPI_COMBINER_F90_REAL &&
      combiner != MPI_COMBINER_F90_INTEGER && combiner != MPI_COMBINER_F90_COMPLEX) {
    MPI_Type_free(&inner);
  }
  facts.bytes = bytes;
  return facts;
}

}  // namespace

void learn_predefined_types() {
  for (MPI_Datatype type :
       {MPI_DOUBLE, MPI_FLOAT, MPI_DOUBLE_PRECISION, MPI_REAL, MPI_REAL8, MPI_REAL4}) {
    learn_type(type, Datatype::float32);
  }
  for (MPI_Datatype type :
       {MPI_INT, MPI_LONG, MPI_LONG_LONG, MPI_INTEGER, MPI_INT64_T, MPI_INT32_T, MPI_INT16_T,
        MPI_INT8_T, MPI_SHORT, MPI_SIGNED_CHAR, MPI_INTEGER8, MPI_INTEGER4}) {
    learn_type(type, Datatype::int8);
  }
  for (MPI_Datatype type :
       {MPI_BYTE, MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UINT64_T,
        MPI_UINT32_T, MPI_UINT16_T, MPI_UINT8_T, MPI_UNSIGNED_SHORT, MPI_UNSIGNED_CHAR}) {
    learn_type(type, Datatype::uint8);
  }
}

TypeFacts facts_of(MPI_Datatype type) {
  for (const auto& [known, facts] : predefined_types) {
    if (known == type) return facts;
  }
  return type == MPI_DATATYPE_NULL ? TypeFacts{} : ask_about(type);
}

int predefined_bytes(MPI_Datatype type) {
  for (const auto& [known, facts] : predefined_types) {
    if (known == type) return static_cast<int>(facts.bytes);
  }
  return 0;
}

std::optional<Op> op_of(MPI_Op op) {
  const std::array ops{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BOR, MPI_BXOR};
  const auto* found = std::ranges::find(ops, op);
  return found == ops.end() ? std::nullopt : std::optional(static_cast<Op>(found - ops.begin()));
}

Operand Operand::block(int index, int blocks) const {
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  MPI_Type_get_extent(type, &lower, &extent);
  Operand part = *this;
  part.count = count / blocks;
  part.data = static_cast<const std::byte*>(data) + index * part.count * extent;
  return part;
}

// Among ranks of one architecture, packed data is the elements' bytes and nothing else.
void Operand::pack(std::byte* to) const {
  if (facts.is_dense) {
    std::memcpy(to, data, bytes());
    return;
  }
  int position = 0;
  check_mpi(MPI_Pack(data, static_cast<int>(count), type, to, static_cast<int>(bytes()), &position,
                     MPI_COMM_SELF));
}

void Operand::unpack(const std::byte* from) const {
  int position = 0;
  check_mpi(MPI_Unpack(from, static_cast<int>(bytes()), &position, const_cast<void*>(data),
                       static_cast<int>(count), type, MPI_COMM_SELF));
}

std::byte* Spare::at_least(Count bytes) {
  constexpr Count line_bytes = 64;
  if (bytes <= bytes_) return data_.get();
  *this = {};
  const Count rounded = (bytes + line_bytes - 1) / line_bytes * line_bytes;
  data_.reset(static_cast<std::byte*>(std::aligned_alloc(line_bytes, rounded)));
  if (!data_) throw std::bad_alloc();
  bytes_ = rounded;
  return data_.get();
}

}  // namespace collscope
