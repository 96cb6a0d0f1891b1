// The MPI functions that the preload library stands in for.
//
// Their arguments are all integers or pointers, which take a whole register or stack slot each on
// x86-64, AArch64 and POWER, so words of one type stand in for any library's types.
#pragma once

#include <cstdint>

// clang-format off
/// The name and the number of arguments.
#define COLLSCOPE_PLAIN_FUNCTIONS(X) \
  X(Finalize, 0) X(Comm_free, 1) X(Comm_disconnect, 1) X(Barrier, 1) X(Ibarrier, 2) \
  X(Wait, 2) X(Waitall, 3) X(Waitany, 4) X(Waitsome, 5) \
  X(Test, 3) X(Testall, 4) X(Testany, 5) X(Testsome, 5) \
  X(Start, 1) X(Startall, 2) X(Request_free, 1) X(Request_get_status, 3) \
  X(Request_get_status_all, 4) X(Request_get_status_any, 5) X(Request_get_status_some, 5) \
  X(Comm_dup, 2) X(Comm_create, 3) X(Comm_split, 4) X(Comm_split_type, 5) \
  X(Cart_create, 6) X(Cart_sub, 3)

/// Those whose time a recording only sums up: point-to-point calls, and collectives that it has no
/// event for.
#define COLLSCOPE_MESSAGE_FUNCTIONS(X) \
  X(Send, 6) X(Bsend, 6) X(Rsend, 6) X(Ssend, 6) X(Recv, 7) X(Mrecv, 5) \
  X(Isend, 7) X(Issend, 7) X(Irecv, 7) X(Sendrecv, 12) X(Sendrecv_replace, 9) \
  X(Probe, 4) X(Iprobe, 5) X(Mprobe, 5) X(Improbe, 6)
#define COLLSCOPE_OTHER_COLLECTIVES(X) \
  X(Alltoallw, 9) X(Neighbor_allgather, 7) X(Neighbor_allgatherv, 8) \
  X(Neighbor_alltoall, 7) X(Neighbor_alltoallv, 9) X(Neighbor_alltoallw, 9)

/// Collectives that have a large-count form too: the blocking and the nonblocking name, each with
/// its number of arguments, and then a letter for each argument before the communicator. `c` is a
/// count and `a` an array of counts or displacements. `r` is such an array that only the root reads,
/// `s` one that is not read in place, and `l` one that is always of the local group's length.
#define COLLSCOPE_COUNTED_COLLECTIVES(X) \
  X(Bcast, 5, Ibcast, 6, "-c--") \
  X(Allreduce, 6, Iallreduce, 7, "--c--") \
  X(Reduce, 7, Ireduce, 8, "--c---") \
  X(Scan, 6, Iscan, 7, "--c--") \
  X(Exscan, 6, Iexscan, 7, "--c--") \
  X(Reduce_scatter, 6, Ireduce_scatter, 7, "--l--") \
  X(Reduce_scatter_block, 6, Ireduce_scatter_block, 7, "--c--") \
  X(Allgather, 7, Iallgather, 8, "-c--c-") \
  X(Alltoall, 7, Ialltoall, 8, "-c--c-") \
  X(Gather, 8, Igather, 9, "-c--c--") \
  X(Scatter, 8, Iscatter, 9, "-c--c--") \
  X(Allgatherv, 8, Iallgatherv, 9, "-c--aa-") \
  X(Alltoallv, 9, Ialltoallv, 10, "-ss--aa-") \
  X(Gatherv, 9, Igatherv, 10, "-c--rr--") \
  X(Scatterv, 9, Iscatterv, 10, "-rr--c--")

/// The persistent forms that can be replaced, besides Barrier_init, with the same letters.
#define COLLSCOPE_PERSISTENT_COLLECTIVES(X) \
  X(Bcast_init, 7, "-c--") X(Allreduce_init, 8, "--c--") X(Reduce_init, 9, "--c---") \
  X(Scan_init, 8, "--c--") X(Exscan_init, 8, "--c--") X(Reduce_scatter_block_init, 8, "--c--") \
  X(Allgather_init, 9, "-c--c-") X(Alltoall_init, 9, "-c--c-") \
  X(Gather_init, 10, "-c--c--") X(Scatter_init, 10, "-c--c--")

#define WORDS_0(T)
#define WORDS_1(T) T a
#define WORDS_2(T) WORDS_1(T), T b
#define WORDS_3(T) WORDS_2(T), T c
#define WORDS_4(T) WORDS_3(T), T d
#define WORDS_5(T) WORDS_4(T), T e
#define WORDS_6(T) WORDS_5(T), T f
#define WORDS_7(T) WORDS_6(T), T g
#define WORDS_8(T) WORDS_7(T), T h
#define WORDS_9(T) WORDS_8(T), T i
#define WORDS_10(T) WORDS_9(T), T j
#define WORDS_12(T) WORDS_10(T), T k, T l
// clang-format on

namespace collscope::shim {

using Word = std::uintptr_t;

}  // namespace collscope::shim
