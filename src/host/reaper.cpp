#include "host/reaper.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <thread>

#include "host/kernel_file.hpp"
#include "host/process.hpp"

namespace collscope::host {
namespace {

using namespace std::chrono_literals;

// A launcher needs a few seconds to end its ranks on other nodes. An orphan may be doing that for
// a launcher that was killed, as srun's helper does.
constexpr auto launcher_grace = 10s;
constexpr auto orphan_grace = 2s;

void signal_children(int signal) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", ignored)) {
    const auto id = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    const std::string stat = id > 0 ? read_kernel_file(entry.path() / "stat") : "";
    std::istringstream after_name(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    if (after_name >> state >> parent && parent == getpid()) kill(id, signal);
  }
}

class Reaper {
 public:
  explicit Reaper(pid_t child) : child_(child) {}

  int supervise(const sigset_t& awaited) {
    while (reap() && !status_) {
      if (sigwaitinfo(&awaited, nullptr) != SIGTERM) continue;
      kill(child_, SIGTERM);
      kill(child_, SIGCONT);
      wait_for(launcher_grace, [&] { return status_.has_value(); });
      break;
    }
    if (status_) wait_for(orphan_grace, [] { return false; });
    // Each death hands over more orphans. One that sleeps in the kernel may never go.
    wait_for(launcher_grace, [] {
      signal_children(SIGKILL);
      return false;
    });
    return status_.value_or(128 + SIGKILL);
  }

 private:
  // Returns whether any child is left.
  bool reap() {
    int raw = 0;
    pid_t ended = 0;
    while ((ended = waitpid(-1, &raw, WNOHANG)) > 0) {
      if (ended == child_) status_ = exit_status_of(raw);
    }
    return ended == 0;
  }

  template <class Done>
  void wait_for(std::chrono::milliseconds longest, Done done) {
    for (auto waited = 0ms; waited < longest && reap() && !done(); waited += 10ms) {
      std::this_thread::sleep_for(10ms);
    }
  }

  pid_t child_;
  std::optional<int> status_;
};

void die_with(pid_t parent) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) _exit(128 + SIGTERM);
}

}  // namespace

pid_t start_under_reaper(const std::function<void()>& become) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  const pid_t owner = getpid();
  const pid_t reaper = fork();
  if (reaper != 0) {
    sigprocmask(SIG_SETMASK, &before, nullptr);
    return reaper;
  }
  die_with(owner);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_NAME, "collscope-keep");
  const pid_t self = getpid();
  const pid_t child = fork();
  if (child == 0) {
    die_with(self);
    become();
  }
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  sigaddset(&awaited, SIGTERM);
  _exit(child < 0 ? 127 : Reaper(child).supervise(awaited));
}

}  // namespace collscope::host
