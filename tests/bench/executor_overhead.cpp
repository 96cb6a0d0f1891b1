// Schedules on two ranks, written by hand and run by the executor, in alternating blocks of one
// launch. Each line has a collective, a size, and the two typical times in nanoseconds.
#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "backend/backend.hpp"
#include "cpu/reduce_kernels.hpp"
#include "measure/sampler.hpp"
#include "measure/workspace.hpp"
#include "mpi/bootstrap/handles.hpp"

namespace collscope {
namespace {

// As an application would write each, given its counts and displacements.
template <Collective collective>
class HandWritten final : public Prepared {
 public:
  explicit HandWritten(const Call& call) : count_(static_cast<int>(call.count)) {
    const Problem problem = call.problem();
    const Range whole{Buffer::input, 0, call.count};
    const Blocks blocks = collective == Collective::alltoallv ? sent_blocks(problem, rank_, whole)
                                                              : problem.blocks(whole);
    for (int rank = 0; rank < 2; ++rank) {
      counts_.at(rank) = static_cast<int>(blocks[rank].count);
      starts_.at(rank) = static_cast<int>(blocks[rank].offset);
    }
  }

  void run(const Buffers& buffers) override {
    using enum Collective;
    const auto* in = reinterpret_cast<const float*>(buffers.input);
    auto* out = reinterpret_cast<float*>(buffers.output);
    const int own = counts_[rank_];
    const int theirs = counts_[peer_];
    if (collective == allreduce) {
      swap(in, count_, out, count_);
      add(out, in);
    } else if (collective == scan && rank_ == 0) {
      send(in, count_);
      std::copy_n(in, count_, out);
    } else if (collective == scan) {
      receive(out, count_);
      add(out, in);
    } else if (collective == alltoallv) {
      std::copy_n(in + starts_[rank_], own, out + starts_[rank_]);
      swap(in + starts_[peer_], theirs, out + starts_[peer_], theirs);
    } else if (collective == allgatherv) {
      std::copy_n(in, own, out + starts_[rank_]);
      swap(in, own, out + starts_[peer_], theirs);
    } else if (rank_ == 1) {
      collective == gatherv ? send(in, own) : receive(out, own);
    } else if (collective == gatherv) {
      std::copy_n(in, own, out);
      receive(out + starts_[1], theirs);
    } else {
      send(in + starts_[1], theirs);
      std::copy_n(in, own, out);
    }
  }

 private:
  // A long vector needs the widest instructions, which a plain loop would not get here.
  void add(float* to, const float* from) const {
    auto* bytes = reinterpret_cast<std::byte*>(to);
    if (count_ > 16) return sum_(bytes, bytes, reinterpret_cast<const std::byte*>(from), count_);
    for (int i = 0; i < count_; ++i) to[i] += from[i];
  }
  void send(const float* from, int count) const {
    MPI_Send(from, count, MPI_FLOAT, peer_, 0, comm_.get());
  }
  void receive(float* to, int count) const {
    MPI_Recv(to, count, MPI_FLOAT, peer_, 0, comm_.get(), MPI_STATUS_IGNORE);
  }
  void swap(const float* from, int sent, float* to, int received) const {
    MPI_Sendrecv(from, sent, MPI_FLOAT, peer_, 0, to, received, MPI_FLOAT, peer_, 0, comm_.get(),
                 MPI_STATUS_IGNORE);
  }

  mpi::Communicator comm_;
  int rank_ = comm_.rank();
  int peer_ = 1 - rank_;
  int count_;
  cpu::ReduceKernel sum_ = cpu::reduce_kernel(Datatype::float32, Op::sum);
  std::array<int, 2> counts_{};
  std::array<int, 2> starts_{};
};

// The mean of the middle half. A median would be a whole number of the clock's steps of 10 ns.
double middle_mean(std::vector<double>& values) {
  std::ranges::sort(values);
  const Count quarter = std::ssize(values) / 4;
  return std::reduce(values.begin() + quarter, values.end() - quarter) /
         static_cast<double>(std::ssize(values) - 2 * quarter);
}

template <Collective collective>
void compare(measure::Team& team, backend::Backends& backends, const char* algorithm) {
  for (const Count count : {collective == Collective::allreduce ? 2 : 16, 16 << 10}) {
    Call call{.collective = collective, .ranks = 2, .count = count};
    if (has_block_counts(collective)) call.pattern = parse_count_pattern("random");
    HandWritten<collective> by_hand(call);
    const auto executor = backends.implementation({call, algorithm}).prepare(call);
    const measure::Workspace workspace(call, team.rank(), executor->scratch_bytes());
    workspace.arm(workspace.expect(measure::ExactData(call, 1)));

    const std::array<Prepared*, 2> candidates{&by_hand, executor.get()};
    std::array<std::vector<double>, 2> times_ns;
    for (int block = 0; block < (count > 16 ? 20 : 400); ++block) {
      const measure::Samples samples =
          measure::take_samples(team, *candidates.at(block % 2), workspace.buffers(), 125, 1);
      std::vector<double>& own = times_ns.at(block % 2);
      own.insert(own.end(), samples.times_ns.begin() + 25, samples.times_ns.end());
    }
    if (team.rank() > 0) continue;
    fmt::print("{} {} {} {}\n", name_of(collective), call.bytes(), middle_mean(times_ns[0]),
               middle_mean(times_ns[1]));
  }
}

}  // namespace
}  // namespace collscope

int main() {
  using namespace collscope;
  const auto bootstrap = backend::runtime().start(backend::Runtime::Purpose::timing);
  measure::Team& team = bootstrap->team();
  backend::Backends backends(*bootstrap);
  compare<Collective::allreduce>(team, backends, "ref/recursive_doubling");
  compare<Collective::scan>(team, backends, "ref/recursive_doubling");
  compare<Collective::alltoallv>(team, backends, "ref/pairwise");
  compare<Collective::allgatherv>(team, backends, "ref/ring");
  compare<Collective::gatherv>(team, backends, "ref/linear");
  compare<Collective::scatterv>(team, backends, "ref/linear");
}
