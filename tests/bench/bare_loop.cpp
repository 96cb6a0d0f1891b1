// The plainest way to time MPI_Allreduce, with none of collscope's code: a barrier, the call
// between two clock reads, and the slowest rank's time. Prints `BYTES MEDIAN_NS` for each size.
//
//   bare_loop BYTES:ITERATIONS[:bcast]...
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include <mpi.h>

namespace {

float* filled_pages(std::size_t bytes) {
  auto* memory = static_cast<float*>(
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::fill_n(memory, bytes / sizeof(float), 1.0F);
  return memory;
}

double median_ns(std::size_t bytes, int iterations, bool is_bcast) {
  using Clock = std::chrono::steady_clock;
  float* in = filled_pages(bytes);
  float* out = filled_pages(bytes);
  const int count = static_cast<int>(bytes / sizeof(float));
  std::vector<double> times(iterations);
  for (double& time : times) {
    MPI_Barrier(MPI_COMM_WORLD);
    const Clock::time_point start = Clock::now();
    is_bcast ? MPI_Bcast(in, count, MPI_FLOAT, 0, MPI_COMM_WORLD)
             : MPI_Allreduce(in, out, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    time = std::chrono::duration<double, std::nano>(Clock::now() - start).count();
  }
  MPI_Allreduce(MPI_IN_PLACE, times.data(), iterations, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  munmap(in, bytes);
  munmap(out, bytes);
  times.erase(times.begin(), times.begin() + iterations / 5);  // warm-up
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 1; i < argc; ++i) {
    const std::string request = argv[i];
    const std::size_t bytes = std::stoul(request);
    const double time = median_ns(bytes, std::stoi(request.substr(request.find(':') + 1)),
                                  request.ends_with(":bcast"));
    if (rank == 0) std::printf("%zu %.0f\n", bytes, time);
  }
  MPI_Finalize();
}
