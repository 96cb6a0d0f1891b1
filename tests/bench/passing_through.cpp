// Under `collscope exec`: how many nanoseconds longer a call takes through the preload library than
// straight into MPI, when it passes through. The table must have rules for two ranks, but not for 4
// bytes.
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include <mpi.h>

namespace {

using Allreduce = decltype(&MPI_Allreduce);

double call_ns(Allreduce allreduce, int count, MPI_Op op, MPI_Comm comm) {
  constexpr int calls = 200;
  int value = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) allreduce(MPI_IN_PLACE, &value, count, MPI_INT, op, comm);
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         calls;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  Dl_info library{};
  dladdr(dlsym(RTLD_DEFAULT, "PMPI_Send"), &library);
  const auto direct = reinterpret_cast<Allreduce>(
      dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), "PMPI_Allreduce"));
  const auto compare = [&](const char* name, int count, MPI_Op op, MPI_Comm comm) {
    std::vector<double> extra_ns(1001);
    for (double& it : extra_ns)
      it = call_ns(MPI_Allreduce, count, op, comm) - call_ns(direct, count, op, comm);
    std::sort(extra_ns.begin(), extra_ns.end());
    if (rank == 0) std::printf("%s: %.1f\n", name, extra_ns[extra_ns.size() / 2]);
  };
  compare("a communicator without rules", 1, MPI_SUM, MPI_COMM_SELF);
  compare("a size without a rule", 1, MPI_SUM, MPI_COMM_WORLD);
  compare("an operator that we lack", 1, MPI_LOR, MPI_COMM_WORLD);
  MPI_Finalize();
}
