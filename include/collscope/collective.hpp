// The vocabulary: collectives, element types and reduction operators.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace collscope {

/// A number of elements or bytes, or an offset in them.
using Count = std::int64_t;

/// Each has a row in `collective_traits`. The values identify them; their order means nothing.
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
  // Point-to-point: between rank 0 and the last rank, or from every rank to the next.
  pingpong,
  stream,
  sendrecv,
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
  float8_e4m3,
  float8_e5m2,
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

enum class CollectiveKind : std::uint8_t { mpi_collective, one_sided, point_to_point };

/// Whether the vector is made of one block per rank, and if so, whether the blocks must be of equal
/// length or the caller gives the length of each.
enum class BlockLengths : std::uint8_t { none, equal, given };

struct CollectiveTraits {
  /// A value without a default, so that a row which leaves out a column does not compile.
  template <class T>
  struct Required {
    constexpr Required(T given) : value(given) {}  // NOLINT(*-explicit-*)
    T value;
  };

  Collective collective;
  std::string_view name;
  CollectiveKind kind;
  bool has_root;
  bool reduces;
  bool has_in_place_form;
  BlockLengths blocks;
  /// MPI tells a rank only the lengths of the blocks that it sends or receives itself, so the ranks
  /// do not all know the size of a call.
  bool has_private_counts;
  /// NCCL, its benchmarks and MSCCL have it.
  bool is_in_nccl;
  /// The collective that it is a variant of, which does the same when all blocks are equal.
  Required<Collective> base;
};

inline constexpr auto collective_traits = [] {
  using C = Collective;
  using Row = CollectiveTraits;
  constexpr auto mpi = CollectiveKind::mpi_collective;
  constexpr auto rma = CollectiveKind::one_sided;
  constexpr auto p2p = CollectiveKind::point_to_point;
  constexpr auto none = BlockLengths::none;
  constexpr auto equal = BlockLengths::equal;
  constexpr auto given = BlockLengths::given;
  constexpr bool yes = true;
  constexpr bool no = false;
  // clang-format off
  return std::array{
    //                                    root      in place    private counts
    //                               kind      reduces   blocks      NCCL base
    Row{C::allreduce, "allreduce",   mpi, no,  yes, yes, none,  no,  yes, C::allreduce},
    Row{C::allgather, "allgather",   mpi, no,  no,  yes, equal, no,  yes, C::allgather},
    Row{C::alltoall, "alltoall",     mpi, no,  no,  yes, equal, no,  yes, C::alltoall},
    Row{C::bcast, "bcast",           mpi, yes, no,  no,  none,  no,  yes, C::bcast},
    Row{C::gather, "gather",         mpi, yes, no,  yes, equal, no,  yes, C::gather},
    Row{C::reduce, "reduce",         mpi, yes, yes, yes, none,  no,  yes, C::reduce},
    Row{C::reduce_scatter, "reduce_scatter",
                                     mpi, no,  yes, yes, given, no,  yes, C::reduce_scatter},
    Row{C::scatter, "scatter",       mpi, yes, no,  yes, equal, no,  yes, C::scatter},
    Row{C::barrier, "barrier",       mpi, no,  no,  no,  none,  no,  no,  C::barrier},
    Row{C::scan, "scan",             mpi, no,  yes, yes, none,  no,  no,  C::scan},
    Row{C::exscan, "exscan",         mpi, no,  yes, yes, none,  no,  no,  C::exscan},
    Row{C::reduce_scatter_block, "reduce_scatter_block",
                                     mpi, no,  yes, yes, equal, no,  no,  C::reduce_scatter},
    Row{C::allgatherv, "allgatherv", mpi, no,  no,  yes, given, no,  no,  C::allgather},
    Row{C::alltoallv, "alltoallv",   mpi, no,  no,  yes, given, yes, no,  C::alltoall},
    Row{C::gatherv, "gatherv",       mpi, yes, no,  yes, given, yes, no,  C::gather},
    Row{C::scatterv, "scatterv",     mpi, yes, no,  yes, given, yes, no,  C::scatter},
    Row{C::put, "put",               rma, no,  no,  no,  none,  no,  no,  C::put},
    Row{C::get, "get",               rma, no,  no,  no,  none,  no,  no,  C::get},
    Row{C::accumulate, "accumulate", rma, no,  yes, no,  none,  no,  no,  C::accumulate},
    Row{C::spmm, "spmm",             rma, no,  no,  no,  none,  no,  no,  C::spmm},
    Row{C::pingpong, "pingpong",     p2p, no,  no,  no,  none,  no,  no,  C::pingpong},
    Row{C::stream, "stream",         p2p, no,  no,  no,  none,  no,  no,  C::stream},
    Row{C::sendrecv, "sendrecv",     p2p, no,  no,  no,  none,  no,  no,  C::sendrecv},
  };
  // clang-format on
}();

/// The position of its row, which also suits an array of `collective_traits.size()` elements.
constexpr std::size_t index_of(Collective collective) {
  return static_cast<std::size_t>(collective);
}

constexpr const CollectiveTraits& traits_of(Collective collective) {
  return collective_traits.at(index_of(collective));
}

template <CollectiveKind kind>
constexpr auto collectives_of_kind() {
  constexpr std::size_t count = [] {
    std::size_t rows = 0;
    for (const CollectiveTraits& row : collective_traits) rows += row.kind == kind ? 1 : 0;
    return rows;
  }();
  std::array<Collective, count> found{};
  std::size_t next = 0;
  for (const CollectiveTraits& row : collective_traits) {
    if (row.kind == kind) found.at(next++) = row.collective;
  }
  return found;
}

/// MPI's collectives. The one-sided and point-to-point operations are not among them.
inline constexpr auto all_collectives = collectives_of_kind<CollectiveKind::mpi_collective>();
inline constexpr auto one_sided_operations = collectives_of_kind<CollectiveKind::one_sided>();
inline constexpr auto point_to_point_operations =
    collectives_of_kind<CollectiveKind::point_to_point>();

inline constexpr std::array fixed_width_datatypes{
    Datatype::int8,        Datatype::int16,      Datatype::int32,   Datatype::int64,
    Datatype::uint8,       Datatype::uint16,     Datatype::uint32,  Datatype::uint64,
    Datatype::float32,     Datatype::float64,    Datatype::float16, Datatype::bfloat16,
    Datatype::float8_e4m3, Datatype::float8_e5m2};

inline constexpr std::array all_datatypes{Datatype::int8,          Datatype::int16,
                                          Datatype::int32,         Datatype::int64,
                                          Datatype::uint8,         Datatype::uint16,
                                          Datatype::uint32,        Datatype::uint64,
                                          Datatype::float32,       Datatype::float64,
                                          Datatype::float16,       Datatype::bfloat16,
                                          Datatype::float8_e4m3,   Datatype::float8_e5m2,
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

constexpr bool is_mpi_collective(Collective collective) {
  return traits_of(collective).kind == CollectiveKind::mpi_collective;
}
constexpr bool is_point_to_point(Collective collective) {
  return traits_of(collective).kind == CollectiveKind::point_to_point;
}
/// Only rank 0 and the last rank take part, and a call is one message between them.
constexpr bool is_between_two(Collective collective) {
  return collective == Collective::pingpong || collective == Collective::stream;
}
constexpr bool is_one_sided(Collective collective) {
  return traits_of(collective).kind == CollectiveKind::one_sided;
}
constexpr bool reduces(Collective collective) {
  return traits_of(collective).reduces;
}
constexpr bool has_root(Collective collective) {
  return traits_of(collective).has_root;
}
constexpr bool has_in_place_form(Collective collective) {
  return traits_of(collective).has_in_place_form;
}
constexpr bool has_blocks(Collective collective) {
  return traits_of(collective).blocks != BlockLengths::none;
}
constexpr bool has_equal_blocks(Collective collective) {
  return traits_of(collective).blocks == BlockLengths::equal;
}
constexpr bool has_block_counts(Collective collective) {
  return traits_of(collective).blocks == BlockLengths::given;
}
constexpr bool has_private_counts(Collective collective) {
  return traits_of(collective).has_private_counts;
}
constexpr bool is_scan(Collective collective) {
  return collective == Collective::scan || collective == Collective::exscan;
}
constexpr Collective base_of(Collective collective) {
  return traits_of(collective).base.value;
}

int size_bytes(Datatype datatype);
/// The datatype among `fixed_width_datatypes` that has the same bits on this machine.
Datatype fixed_width(Datatype datatype);
bool is_integer(Datatype datatype);
/// False for a bitwise operator on floating-point elements.
bool is_defined_on(Op op, Datatype datatype);

}  // namespace collscope
