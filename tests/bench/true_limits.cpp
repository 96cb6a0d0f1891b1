// Algorithms on two ranks against a true limit: both inputs lie in shared memory, and after a flag
// each core makes its output straight from them, with our own kernels. Inputs are rewritten before
// each call, and the candidates take turns. Prints the limit's median in nanoseconds, and then each
// algorithm's.
//
//   mpirun -n 2 true_limits COLLECTIVES SIZES ALGORITHMS
#include <atomic>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backend/backend.hpp"
#include "cpu/copy.hpp"
#include "cpu/reduce_kernels.hpp"
#include "measure/clock.hpp"
#include "measure/workspace.hpp"
#include "shm/region.hpp"
#include "shm/tuning.hpp"
#include "stats/quantiles.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

constexpr Count page_bytes = 4096;

class Limit final : public Prepared {
 public:
  Limit(measure::Team& team, const Call& call)
      : rank_(team.rank()),
        part_bytes_((call.bytes() / page_bytes + 2) * page_bytes),
        region_(team, part_bytes_),
        kernel_(cpu::reduce_kernel(call.datatype, call.op)),
        streams_(shm::should_stream(call.problem())) {
    const Problem problem = call.problem();
    const Blocks blocks = problem.blocks({Buffer::input, 0, call.count});
    const Range output = layout_of(problem, rank_).output;
    if (output.buffer != Buffer::output || output.empty()) return;
    const Collective base = base_of(call.collective);
    const int operands = base == Collective::scan     ? rank_ + 1
                         : base == Collective::exscan ? rank_
                                                      : 2;
    reduces_ = reduces(base) && operands == 2;
    for (int from = 0; from < operands; ++from) {
      Range part = layout_of(problem, from).input;
      if (base == Collective::alltoall) part = block_sent(problem, blocks, from, rank_);
      if (base == Collective::reduce_scatter || (base == Collective::scatter && !part.empty()))
        part = blocks[rank_];
      if (part.empty()) continue;
      sources_.emplace_back(input_of(from) + 4 * part.offset, 4 * part.count);
      waits_ = waits_ || from != rank_;
    }
  }

  std::byte* input_of(int rank) const { return region_.data() + rank * part_bytes_ + page_bytes; }

  void run(const Buffers& buffers) override {
    flag_of(rank_).store(++calls_, std::memory_order_release);
    while (waits_ && flag_of(1 - rank_).load(std::memory_order_acquire) < calls_) {
    }
    if (reduces_)
      return kernel_(buffers.output, sources_[0].data(), sources_[1].data(),
                     std::ssize(sources_[0]) / 4);
    std::byte* to = buffers.output;
    for (const std::span<const std::byte> from : sources_) {
      (streams_ ? cpu::stream_copy : cpu::copy_from_shared)(to, from.data(), std::ssize(from));
      to += from.size();
    }
    if (streams_) cpu::finish_streaming();
  }

 private:
  std::atomic<Count>& flag_of(int rank) const {
    return *reinterpret_cast<std::atomic<Count>*>(region_.data() + rank * part_bytes_);
  }

  int rank_;
  Count part_bytes_;
  shm::ShmRegion region_;
  cpu::ReduceKernel kernel_;
  bool streams_;
  std::vector<std::span<const std::byte>> sources_;
  bool reduces_ = false;
  bool waits_ = false;
  Count calls_ = 0;
};

// An application reads its results and writes its next inputs with ordinary loads and stores.
void compute(std::span<const std::byte> output, std::byte* input, Count input_count) {
  static float value = 1;
  for (std::size_t at = 0; at < output.size(); at += 64) asm volatile("" : : "r"(output[at]));
  std::fill_n(reinterpret_cast<float*>(input), input_count, ++value);
}

std::vector<double> compare(measure::Team& team, const Call& call,
                            const std::vector<Implementation*>& algorithms) {
  std::vector<std::unique_ptr<Prepared>> candidates;
  auto* limit = new Limit(team, call);
  candidates.emplace_back(limit);
  Count scratch_bytes = 0;
  for (Implementation* it : algorithms)
    scratch_bytes =
        std::max(scratch_bytes, candidates.emplace_back(it->prepare(call))->scratch_bytes());
  const measure::Workspace workspace(call, team.rank(), scratch_bytes);
  const Buffers buffers = workspace.buffers();
  const Count input_count = layout_of(call.problem(), team.rank()).input.count;
  const Count calls = std::clamp<Count>((4 << 20) / call.bytes(), 2, 100);
  std::vector<std::vector<double>> times_ns(candidates.size());
  for (std::size_t block = 0; block < 5 * candidates.size(); ++block) {
    const std::size_t turn = block % candidates.size();
    std::vector<std::int64_t> samples(calls + 1);
    for (std::int64_t& sample : samples) {
      compute(workspace.extents()[1],
              turn == 0 ? limit->input_of(team.rank()) : buffers.start_of(Buffer::input),
              input_count);
      team.barrier();
      const std::int64_t start_ns = measure::now_ns();
      candidates[turn]->run(buffers);
      sample = measure::now_ns() - start_ns;
      team.barrier();
    }
    team.max(samples);
    times_ns[turn].insert(times_ns[turn].end(), samples.begin() + 1, samples.end());
  }
  std::vector<double> medians_ns(times_ns.size());
  std::ranges::transform(times_ns, medians_ns.begin(), [](auto& it) { return stats::median(it); });
  return medians_ns;
}

void compare_all(const std::vector<std::string>& arguments) {
  const auto bootstrap = backend::runtime().start(backend::Runtime::Purpose::timing);
  backend::Backends backends(*bootstrap);
  for (const std::string& name : support::split(arguments.at(0), ',')) {
    for (const std::string& size : support::split(arguments.at(1), ',')) {
      Call call{.collective = parse_collective(name),
                .ranks = 2,
                .count = support::parse_size_bytes(size) / 4};
      if (has_block_counts(call.collective) && base_of(call.collective) != call.collective)
        call.pattern = parse_count_pattern("random");
      std::vector<Implementation*> algorithms;
      for (const std::string& algorithm : support::split(arguments.at(2), ','))
        algorithms.push_back(&backends.implementation({call, algorithm}));
      const std::vector<double> times_ns = compare(bootstrap->team(), call, algorithms);
      if (bootstrap->team().rank() == 0)
        fmt::print("{} {} {}\n", name, size, fmt::join(times_ns, " "));
    }
  }
}

}  // namespace
}  // namespace collscope

int main(int argc, char** argv) {
  collscope::compare_all({argv + 1, argv + argc});
}
