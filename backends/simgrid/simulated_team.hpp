// The harness's communication in a simulation. The ranks share one process and take turns, so they
// meet in its memory, in no simulated time: starts are exact, and only the case's own messages
// have to be simulated.
#pragma once

#include <simgrid/s4u/Barrier.hpp>

#include "mpi/bootstrap/mpi_team.hpp"

namespace collscope::simulation {

struct Meeting {
  explicit Meeting(int ranks) : barrier(simgrid::s4u::Barrier::create(ranks)) {}

  struct Table {
    std::vector<std::int64_t> values;
    std::vector<std::string> texts;
  };

  simgrid::s4u::BarrierPtr barrier;
  int arrived = 0;
  /// The last rank to arrive moves the first into the second, which all then read.
  Table filling;
  Table complete;
};

class SimulatedTeam final : public mpi::MpiTeam {
 public:
  explicit SimulatedTeam(Meeting& meeting) : meeting_(meeting) {}

  void barrier() override;
  void max(std::span<std::int64_t> values) override;
  std::string broadcast(std::string text, int root) override;
  std::vector<std::string> gather(const std::string& text) override;
  std::int64_t now_ns() const override;
  void wait_until(std::int64_t time_ns) override;
  bool is_simulated() const override { return true; }

 private:
  Meeting& meeting_;
};

}  // namespace collscope::simulation
