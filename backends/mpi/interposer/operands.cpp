#include "mpi/interposer/operands.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

#include "mpi/bootstrap/handles.hpp"

namespace collscope::interposer {
namespace {

struct PredefinedType {
  MPI_Datatype type{};
  TypeFacts facts{};
};

// A hash table, filled once before any other thread may call MPI. A free slot has no bytes.
std::array<PredefinedType, 128> predefined_types;

PredefinedType& slot_for(MPI_Datatype type) {
  std::size_t at = (std::hash<MPI_Datatype>{}(type)*0x9e3779b97f4a7c15ULL) >> 57U;
  while (predefined_types[at].type != type && predefined_types[at].facts.bytes != 0)
    at = (at + 1) % predefined_types.size();
  return predefined_types[at];
}

// A Fortran type's size depends on how the library was built.
void learn_type(MPI_Datatype type, Datatype narrowest) {
  if (type == MPI_DATATYPE_NULL) return;
  int bytes = 0;
  MPI_Type_size(type, &bytes);
  const int doublings = std::countr_zero(static_cast<unsigned>(bytes / size_bytes(narrowest)));
  if (!std::has_single_bit(static_cast<unsigned>(bytes)) || bytes > 8) return;
  slot_for(type) = {type,
                    {bytes, true, static_cast<Datatype>(static_cast<int>(narrowest) + doublings)}};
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

// MPICH's MPI_Pack refuses MPI_BOTTOM. So the same addresses are given relative to a real buffer.
template <class Action>
void with_real_buffer(const Operand& operand, Action action) {
  const auto count = static_cast<int>(operand.count);
  if (operand.data != MPI_BOTTOM)
    return mpi::check_mpi(action(const_cast<void*>(operand.data), count, operand.type));
  char anchor = 0;
  MPI_Aint address = 0;
  MPI_Get_address(&anchor, &address);
  const MPI_Aint back = -address;
  MPI_Datatype shifted = MPI_DATATYPE_NULL;
  mpi::check_mpi(MPI_Type_create_hindexed(1, &count, &back, operand.type, &shifted));
  MPI_Type_commit(&shifted);
  const int code = action(&anchor, 1, shifted);
  MPI_Type_free(&shifted);
  mpi::check_mpi(code);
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

const TypeFacts* predefined_facts(MPI_Datatype type) {
  const TypeFacts& facts = slot_for(type).facts;
  return facts.bytes != 0 ? &facts : nullptr;
}

TypeFacts facts_of(MPI_Datatype type) {
  if (const TypeFacts* facts = predefined_facts(type)) return *facts;
  return type == MPI_DATATYPE_NULL ? TypeFacts{} : ask_about(type);
}

std::optional<Op> op_of(MPI_Op op) {
  const std::array ops{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BOR, MPI_BXOR};
  const auto* found = std::ranges::find(ops, op);
  return found == ops.end() ? std::nullopt : std::optional(static_cast<Op>(found - ops.begin()));
}

// The data may be MPI_BOTTOM, which is a null pointer, so the address is computed as a number.
Operand Operand::part(Piece piece) const {
  if (piece.count == 0 || type == MPI_DATATYPE_NULL) return {};
  MPI_Aint lower = 0;
  MPI_Aint extent = facts.bytes;
  if (!facts.is_dense) MPI_Type_get_extent(type, &lower, &extent);
  return {std::bit_cast<const void*>(std::bit_cast<Count>(data) + piece.displacement * extent),
          piece.count, type, facts};
}

Operand Operand::block(int index, int blocks) const {
  return part({index * (count / blocks), count / blocks});
}

// Among ranks of one architecture, packed data is the elements' bytes and nothing else.
void Operand::pack(std::byte* to, MPI_Comm comm) const {
  for (const Piece& piece : pieces) {
    part(piece).pack(to, comm);
    to += piece.count * facts.bytes;
  }
  if (!pieces.empty() || count == 0) return;
  if (facts.is_dense) {
    std::memcpy(to, data, bytes());
    return;
  }
  int position = 0;
  with_real_buffer(*this, [&](const void* from, int elements, MPI_Datatype of) {
    return MPI_Pack(from, elements, of, to, static_cast<int>(bytes()), &position, comm);
  });
}

void Operand::unpack(const std::byte* from, MPI_Comm comm) const {
  for (const Piece& piece : pieces) {
    part(piece).unpack(from, comm);
    from += piece.count * facts.bytes;
  }
  if (!pieces.empty() || count == 0) return;
  if (facts.is_dense) {
    std::memcpy(const_cast<void*>(data), from, bytes());
    return;
  }
  int position = 0;
  with_real_buffer(*this, [&](void* to, int elements, MPI_Datatype of) {
    return MPI_Unpack(from, static_cast<int>(bytes()), &position, to, elements, of, comm);
  });
}

}  // namespace collscope::interposer
