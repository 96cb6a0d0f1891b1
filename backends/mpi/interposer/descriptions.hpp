// Each function takes a collective's arguments up to the communicator, and gives them in our terms.
// N is int or MPI_Count, and D is int or MPI_Aint.
#pragma once

#include "mpi/interposer/uneven_arguments.hpp"

namespace collscope::interposer::described {

using In = const void*;
using Type = MPI_Datatype;

inline CallArguments barrier() {
  return {};
}
template <class N>
CallArguments bcast(void* data, N count, Type type, int root) {
  return {.send = {data, count, type}, .receive = {data, count, type}, .root = root};
}
template <class N>
CallArguments reduce(In send, void* to, N count, Type type, MPI_Op op, int root) {
  return {{send, count, type}, {to, count, type}, op, root};
}
template <class N>
CallArguments allreduce(In send, void* to, N count, Type type, MPI_Op op) {
  return reduce(send, to, count, type, op, 0);
}
template <class N>
CallArguments rooted(In send, N sent, Type sent_type, void* to, N count, Type type, int root) {
  return {.send = {send, sent, sent_type}, .receive = {to, count, type}, .root = root};
}
template <class N>
CallArguments exchange(In send, N sent, Type sent_type, void* to, N count, Type type) {
  return rooted(send, sent, sent_type, to, count, type, 0);
}

template <class N>
UnevenArguments reduce_scatter(In send, void* to, const N* counts, Type type, MPI_Op op) {
  return {{send, type, 0, counts}, {to, type}, op};
}
template <class N, class D>
UnevenArguments gatherv(In send, N sent, Type sent_type, void* to, const N* counts,
                        const D* displacements, Type type, int root) {
  return {.send = {send, sent_type, sent},
          .receive = {to, type, 0, counts, displacements},
          .root = root};
}
template <class N, class D>
UnevenArguments allgatherv(In send, N sent, Type sent_type, void* to, const N* counts,
                           const D* displacements, Type type) {
  return gatherv(send, sent, sent_type, to, counts, displacements, type, 0);
}
template <class N, class D>
UnevenArguments scatterv(In send, const N* counts, const D* displacements, Type sent_type, void* to,
                         N count, Type type, int root) {
  return {.send = {send, sent_type, 0, counts, displacements},
          .receive = {to, type, count},
          .root = root};
}
template <class N, class D>
UnevenArguments alltoallv(In send, const N* sent, const D* sent_at, Type sent_type, void* to,
                          const N* counts, const D* displacements, Type type) {
  return {{send, sent_type, 0, sent, sent_at}, {to, type, 0, counts, displacements}};
}

}  // namespace collscope::interposer::described
