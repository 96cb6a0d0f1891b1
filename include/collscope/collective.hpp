// The vocabulary: collectives, element types and reduction operators.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace collscope {

/// A number of elements or bytes, or an offset in them.
using Count = std::int64_t;

enum class Collective : std::uint8_t {
  allreduce,
  allgather,
  alltoall,
  bcast,
  gather,
  reduce,
  reduce_scatter,
  scatter,
  barrier,
  scan,
  exscan,
  reduce_scatter_block,
  allgatherv,
  alltoallv,
  gatherv,
  scatterv,
  // One-sided: from rank 0 to the last rank, and a block-sparse product that fetches with gets.
  put,
  get,
  accumulate,
  spmm,
};

enum class Datatype : std::uint8_t {
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  float16,
  bfloat16,
  // C's own integers. MPI has a datatype for each, and a library may treat it otherwise than the
  // fixed width with the same bits.
  c_signed_char,
  c_unsigned_char,
  c_short,
  c_unsigned_short,
  c_int,
  c_unsigned_int,
  c_long,
  c_unsigned_long,
  c_long_long,
  c_unsigned_long_long,
};

enum class Op : std::uint8_t { sum, prod, min, max, band, bor, bxor, avg };

enum class Memory : std::uint8_t { host, device };

inline constexpr std::array all_collectives{
    Collective::allreduce,      Collective::allgather, Collective::alltoall,
    Collective::bcast,          Collective::gather,    Collective::reduce,
    Collective::reduce_scatter, Collective::scatter,   Collective::barrier,
    Collective::scan,           Collective::exscan,    Collective::reduce_scatter_block,
    Collective::allgatherv,     Collective::alltoallv, Collective::gatherv,
    Collective::scatterv};

/// Not among `all_collectives`.
inline constexpr std::array one_sided_operations{Collective::put, Collective::get,
                                                 Collective::accumulate, Collective::spmm};

inline constexpr std::array fixed_width_datatypes{
    Datatype::int8,    Datatype::int16,   Datatype::int32,   Datatype::int64,
    Datatype::uint8,   Datatype::uint16,  Datatype::uint32,  Datatype::uint64,
    Datatype::float32, Datatype::float64, Datatype::float16, Datatype::bfloat16};

inline constexpr std::array all_datatypes{Datatype::int8,          Datatype::int16,
                                          Datatype::int32,         Datatype::int64,
                                          Datatype::uint8,         Datatype::uint16,
                                          Datatype::uint32,        Datatype::uint64,
                                          Datatype::float32,       Datatype::float64,
                                          Datatype::float16,       Datatype::bfloat16,
                                          Datatype::c_signed_char, Datatype::c_unsigned_char,
                                          Datatype::c_short,       Datatype::c_unsigned_short,
                                          Datatype::c_int,         Datatype::c_unsigned_int,
                                          Datatype::c_long,        Datatype::c_unsigned_long,
                                          Datatype::c_long_long,   Datatype::c_unsigned_long_long};

inline constexpr std::array all_ops{Op::sum,  Op::prod, Op::min,  Op::max,
                                    Op::band, Op::bor,  Op::bxor, Op::avg};

std::string_view name_of(Collective collective);
std::string_view name_of(Datatype datatype);
std::string_view name_of(Op op);
std::string_view name_of(Memory memory);

/// These also take the spellings of MPI and NCCL, and throw InputError with a suggestion.
Collective parse_collective(std::string_view text);
Datatype parse_datatype(std::string_view text);
Op parse_op(std::string_view text);
Memory parse_memory(std::string_view text);
/// For other tools' files, in which a name such as `int` gives only the width.
Datatype parse_fixed_width(std::string_view text);

constexpr bool is_one_sided(Collective collective) {
  return collective >= Collective::put;
}
bool reduces(Collective collective);
bool has_root(Collective collective);
bool has_in_place_form(Collective collective);
/// Whether the vector is made of one block per rank.
bool has_blocks(Collective collective);
/// Whether those blocks must all be of one length.
bool has_equal_blocks(Collective collective);
/// Whether the caller gives the length of each block.
bool has_block_counts(Collective collective);

int size_bytes(Datatype datatype);
/// The datatype among `fixed_width_datatypes` that has the same bits on this machine.
Datatype fixed_width(Datatype datatype);
bool is_integer(Datatype datatype);
/// False for a bitwise operator on floating-point elements.
bool is_defined_on(Op op, Datatype datatype);

}  // namespace collscope
