#include "mpi/interposer/start_watchdog.hpp"

#include <cmath>

#include <fmt/format.h>

#include "host/environment.hpp"
#include "mpi/bootstrap/handles.hpp"
#include "mpi/interposer/world.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::interposer {
namespace {

using Seconds = std::chrono::duration<double>;

// Libraries leave MPI_Init together, but a large job then has many connections to open.
Count timeout_s(int ranks) {
  const std::optional<std::string> given = host::environment_variable(shim::start_timeout_variable);
  return given ? support::at_place(shim::start_timeout_variable,
                                   [&] { return support::parse_integer(*given); })
               : 10 + ranks / 50;
}

// Only MPI_Abort makes every launcher end the other ranks. It may block, called from this thread.
[[noreturn]] void abort_job(int rank, Count waited_s) {
  tell_user(fmt::format(
      "error: rank {} has waited {} s for the other ranks, so some of them lack the preload "
      "library. Put collscope before the launcher, or before every program that it starts. If "
      "the job is only slow to start, set {} to more seconds",
      rank, waited_s, shim::start_timeout_variable));
  std::thread([] {
    std::this_thread::sleep_for(Seconds(5));
    std::_Exit(support::exit_stopped);
  }).detach();
  mpi::abort_ranks(support::exit_stopped);
}

}  // namespace

StartWatchdog::StartWatchdog() {
  const int rank = mpi::rank_in(MPI_COMM_WORLD);
  const int ranks = mpi::ranks_in(MPI_COMM_WORLD);
  thread_ = std::thread([rank, limit_s = timeout_s(ranks), met = has_met_all_.get_future()] {
    // Higher ranks wait a little longer, so that few print the message.
    const Seconds limit(static_cast<double>(limit_s) + std::log2(rank + 1) / 2);
    if (met.wait_for(limit) == std::future_status::timeout) abort_job(rank, limit_s);
  });
}

StartWatchdog::~StartWatchdog() {
  has_met_all_.set_value();
  thread_.join();
}

}  // namespace collscope::interposer
