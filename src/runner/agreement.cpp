#include "runner/agreement.hpp"

#include <unistd.h>

#include <csignal>

#include "driver/entry_point.hpp"

namespace collscope::runner {
namespace {

volatile std::sig_atomic_t stop_signal = 0;

// A rank that is stuck in a call never sees the flag, so an order to end comes with an alarm. A
// batch system's warning does not, since it leaves time for a long block.
void note_signal(int signal) {
  constexpr unsigned grace_s = 3;
  if (signal == SIGINT || signal == SIGTERM) alarm(grace_s);
  stop_signal = signal;
}

}  // namespace

void agree_on(measure::Team& team, const std::function<void()>& work) {
  std::optional<std::string> message;
  std::int64_t exit_code = 0;
  try {
    work();
  } catch (const std::exception& error) {
    message = error.what();
    exit_code = driver::exit_code_for(error);
  }
  team.max({&exit_code, 1});
  if (exit_code == 0) return;
  throw AgreedFailure(team.first_complaint(message).value_or(""), static_cast<int>(exit_code));
}

void catch_stop_signals() {
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGUSR2}) sigaction(signal, &action, nullptr);
}

bool has_stop_signal() {
  return stop_signal != 0;
}

}  // namespace collscope::runner
