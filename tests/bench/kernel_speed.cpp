// The bytes a second that each reduction kernel moves, over those of memcpy, on both cores at once.
//
//   mpirun -n 2 kernel_speed SIZE
#include <cstring>

#include <fmt/format.h>

#include "backend/backend.hpp"
#include "cpu/reduce_kernels.hpp"
#include "measure/clock.hpp"
#include "measure/guarded_buffer.hpp"
#include "stats/quantiles.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

template <class Action>
double typical_ns(measure::Team& team, Action action) {
  std::vector<double> times_ns;
  for (int sample = 0; sample < 9; ++sample) {
    team.barrier();
    const std::int64_t start_ns = measure::now_ns();
    action();
    times_ns.push_back(static_cast<double>(measure::now_ns() - start_ns));
  }
  return stats::median(times_ns);
}

struct Vectors {
  explicit Vectors(Count size)
      : bytes(size), a(size, host_memory()), b(size, host_memory()), to(size, host_memory()) {
    for (const measure::GuardedBuffer* buffer : {&a, &b, &to})
      std::memset(buffer->data(), 0x3c, bytes);
  }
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
        const double copy_ns = typical_ns(team, [&] { v.copy(); });
        const double time_ns = typical_ns(team, [&] {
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
  if (argc != 2) return 2;
  print_kernels(team, support::parse_size_bytes(argv[1]));
}
