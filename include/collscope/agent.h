/* Hands communication to agents: further ranks on each node, which carry it out while the others,
 * the hosts, compute. Only `open` and `close` call MPI. docs/offload.md has an example, and the
 * contract that a port to a DPU would keep. One thread at a time may use a handle. */
#pragma once

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct collscope_agent collscope_agent;

enum {
  COLLSCOPE_AGENT_OK,
  COLLSCOPE_AGENT_PENDING,
  /** No rank would be left to compute, or memory cannot be shared. The reason is printed. */
  COLLSCOPE_AGENT_UNAVAILABLE,
  /** An operation had a bad rank, range or counter. The handle can only be closed. */
  COLLSCOPE_AGENT_INVALID,
  COLLSCOPE_AGENT_DEAD
};

enum {
  COLLSCOPE_OP_PUT,    /**< `from`, here, goes to `to` on `rank` */
  COLLSCOPE_OP_GET,    /**< `from`, on `rank`, comes to `to` */
  COLLSCOPE_OP_SIGNAL, /**< a put of nothing */
  COLLSCOPE_OP_AWAIT,  /**< only its trigger */
  COLLSCOPE_OP_REDUCE, /**< `to` = `from` op `right` */
  COLLSCOPE_OP_COPY
};
enum {
  COLLSCOPE_INT8,
  COLLSCOPE_INT16,
  COLLSCOPE_INT32,
  COLLSCOPE_INT64,
  COLLSCOPE_UINT8,
  COLLSCOPE_UINT16,
  COLLSCOPE_UINT32,
  COLLSCOPE_UINT64,
  COLLSCOPE_FLOAT32,
  COLLSCOPE_FLOAT64,
  COLLSCOPE_FLOAT16,
  COLLSCOPE_BFLOAT16,
  COLLSCOPE_FLOAT8_E4M3,
  COLLSCOPE_FLOAT8_E5M2
};
enum {
  COLLSCOPE_SUM,
  COLLSCOPE_PROD,
  COLLSCOPE_MIN,
  COLLSCOPE_MAX,
  COLLSCOPE_BAND,
  COLLSCOPE_BOR,
  COLLSCOPE_BXOR
};

/** One link of a chain. Addresses are byte offsets in registered memory, and ranks those of hosts.
 * Counters are numbered from 1 to twice the hosts, and 0 stands for none. */
typedef struct collscope_operation {
  uint8_t kind;
  uint8_t datatype;
  uint8_t op;
  int32_t rank;
  uint64_t to;
  uint64_t from;
  uint64_t right;
  uint64_t bytes;
  /** It starts once so many of the chain's operations are complete; never fewer than for the one
   * before it, and never more than come before it ... */
  uint32_t after;
  /** ... and this counter has reached `threshold`. A chain counts from where the earlier ones'
   * thresholds left off, so it can be posted again as it is. */
  uint32_t counter;
  uint32_t threshold;
  /** Of `rank`. A put or signal adds 1 to it once the data is there. */
  uint32_t remote_counter;
} collscope_operation;

#ifdef MPI_VERSION
/** Collective. The last `agents_per_node` ranks of each node stay in here until the hosts close,
 * and then get NULL and MPI_COMM_NULL. A host gets a handle, and a communicator that it must free.
 * `memory_bytes` is the same on all ranks, and costs nothing until it is touched. */
int collscope_agent_open(MPI_Comm comm, int agents_per_node, uint64_t memory_bytes,
                         collscope_agent** agent, MPI_Comm* hosts);
#endif
/** Collective among the hosts. Waits for all that was posted. */
int collscope_agent_close(collscope_agent* agent);

/** The host's registered memory, which starts as zeros. */
void* collscope_agent_memory(collscope_agent* agent);

/* These return at once, unless 256 commands are waiting. Puts and gets are in no order among
 * themselves. A flush or a chain starts when all before it is complete, at its target too, and
 * holds back what follows. Its ticket, which may be NULL, says when it is complete in its turn. */
int collscope_agent_put(collscope_agent* agent, uint64_t from, int rank, uint64_t to,
                        uint64_t bytes);
int collscope_agent_get(collscope_agent* agent, uint64_t to, int rank, uint64_t from,
                        uint64_t bytes);
int collscope_agent_flush(collscope_agent* agent, uint64_t* ticket);
/** The operations lie in registered memory, at `first`, and must stay as they are until the end. */
int collscope_agent_chain(collscope_agent* agent, uint64_t first, uint64_t count, uint64_t* ticket);

int collscope_agent_test(collscope_agent* agent, uint64_t ticket);
int collscope_agent_wait(collscope_agent* agent, uint64_t ticket);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */
