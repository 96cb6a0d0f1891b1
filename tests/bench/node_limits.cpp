// What two cores can do at best, in nanoseconds: pass a cache line one way, and each copy a vector.
// Or the bytes a second that each reduction kernel moves, over those of memcpy.
//
//   mpirun -n 2 node_limits [SIZE...]
//   mpirun -n 2 node_limits kernels SIZE
#include <atomic>
#include <cstring>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backend/backend.hpp"
#include "cpu/reduce_kernels.hpp"
#include "measure/clock.hpp"
#include "measure/guarded_buffer.hpp"
#include "shm/region.hpp"
#include "stats/quantiles.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

template <class Action>
double typical_ns(measure::Team& team, int repeats, Action action) {
  std::vector<double> times_ns;
  for (int sample = 0; sample < 9; ++sample) {
    team.barrier();
    const std::int64_t start_ns = measure::now_ns();
    for (int i = 0; i < repeats; ++i) action();
    times_ns.push_back(static_cast<double>(measure::now_ns() - start_ns) / repeats);
  }
  return stats::median(times_ns);
}

double line_transfer_ns(measure::Team& team) {
  const shm::ShmRegion segment(team, 4096);
  auto& ball = *reinterpret_cast<std::atomic<std::int64_t>*>(segment.data());
  std::int64_t turn = team.rank();
  const auto hit = [&] {
    while (ball.load(std::memory_order_acquire) != turn) {
    }
    ball.store(turn + 1, std::memory_order_release);
    turn += 2;
  };
  return typical_ns(team, 2000, hit) / 2;
}

struct Vectors {
  explicit Vectors(Count size)
      : bytes(size), a(size, host_memory()), b(size, host_memory()), to(size, host_memory()) {
    for (const measure::GuardedBuffer* buffer : {&a, &b, &to})
      std::memset(buffer->data(), 0x3c, bytes);
  }
  int repeats() const { return static_cast<int>(std::max<Count>(1, (4 << 20) / (bytes + 256))); }
  void copy() const {
    std::memcpy(to.data(), a.data(), bytes);
    asm volatile("" ::: "memory");
  }

  Count bytes;
  measure::GuardedBuffer a;
  measure::GuardedBuffer b;
  measure::GuardedBuffer to;
};

void print_kernels(measure::Team& team, Count bytes) {
  const Vectors v(bytes);
  for (const cpu::InstructionSet set : cpu::available_instruction_sets()) {
    for (const Datatype datatype : fixed_width_datatypes) {
      for (const Op op : all_ops) {
        const cpu::ReduceKernel kernel = cpu::reduce_kernel(datatype, op, set);
        if (kernel == nullptr || op == Op::avg) continue;
        const double copy_ns = typical_ns(team, 1, [&] { v.copy(); });
        const double time_ns = typical_ns(team, 1, [&] {
          kernel(v.to.data(), v.a.data(), v.b.data(), bytes / size_bytes(datatype));
        });
        // A reduction moves three vectors, and a copy two.
        if (team.rank() == 0) {
          fmt::print("{} {} {} {}\n", name_of(set), name_of(datatype), name_of(op),
                     copy_ns * 1.5 / time_ns);
        }
      }
    }
  }
}

}  // namespace
}  // namespace collscope

int main(int argc, char** argv) {
  using namespace collscope;
  const auto bootstrap = backend::runtime().start(backend::Runtime::Purpose::timing);
  measure::Team& team = bootstrap->team();
  if (argc == 3 && argv[1] == std::string("kernels")) {
    print_kernels(team, support::parse_size_bytes(argv[2]));
    return 0;
  }
  std::vector<double> times_ns{line_transfer_ns(team)};
  for (int i = 1; i < argc; ++i) {
    const Vectors vectors(support::parse_size_bytes(argv[i]));
    times_ns.push_back(typical_ns(team, vectors.repeats(), [&] { vectors.copy(); }));
  }
  if (team.rank() == 0) fmt::print("{}\n", fmt::join(times_ns, " "));
}
