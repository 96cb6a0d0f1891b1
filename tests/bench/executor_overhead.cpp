// Recursive doubling on 8 bytes, written by hand and run by the executor, in alternating blocks of
// one launch. Prints the two median times in nanoseconds. The rank count must be a power of two.
#include <fmt/format.h>

#include "backend/backend.hpp"
#include "measure/sampler.hpp"
#include "measure/workspace.hpp"
#include "mpi/bootstrap/handles.hpp"
#include "stats/quantiles.hpp"

namespace collscope {
namespace {

class HandWritten final : public Prepared {
 public:
  void run(const Buffers& buffers) override {
    const auto* held = reinterpret_cast<const float*>(buffers.input);
    auto* out = reinterpret_cast<float*>(buffers.output);
    for (int bit = 1; bit < comm_.size(); bit *= 2) {
      const int peer = comm_.rank() ^ bit;
      std::array<float, 2> theirs;
      MPI_Sendrecv(held, 2, MPI_FLOAT, peer, 0, theirs.data(), 2, MPI_FLOAT, peer, 0, comm_.get(),
                   MPI_STATUS_IGNORE);
      out[0] = held[0] + theirs[0];
      out[1] = held[1] + theirs[1];
      held = out;
    }
  }

 private:
  mpi::Communicator comm_;
};

void compare() {
  const auto bootstrap = backend::runtime().start(backend::Runtime::Purpose::timing);
  measure::Team& team = bootstrap->team();
  const Call call{.ranks = team.size(), .count = 2};
  HandWritten by_hand;
  backend::Backends backends(*bootstrap);
  const auto executor = backends.implementation({call, "ref/recursive_doubling"}).prepare(call);
  const measure::Workspace workspace(call, team.rank(), executor->scratch_bytes());
  workspace.arm(workspace.expect(measure::ExactData(call, 1)));

  const std::array<Prepared*, 2> candidates{&by_hand, executor.get()};
  std::array<std::vector<double>, 2> times_ns;
  for (int block = 0; block < 800; ++block) {
    const measure::Samples samples =
        measure::take_samples(team, *candidates.at(block % 2), workspace.buffers(), 250, 1);
    std::vector<double>& own = times_ns.at(block % 2);
    own.insert(own.end(), samples.times_ns.begin() + 25, samples.times_ns.end());
  }
  if (team.rank() == 0)
    fmt::print("{} {}\n", stats::median(times_ns[0]), stats::median(times_ns[1]));
}

}  // namespace
}  // namespace collscope

int main() {
  collscope::compare();
}
