#include "driver/run_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include <fmt/format.h>

#include "host/system_info.hpp"
#include "support/text.hpp"

namespace collscope::driver {
namespace {

// On a file system without locks, both jobs go on. Each has launch directories of its own, and
// readers count a round once, so that only wastes time.
bool is_locked_by_another(const support::File& file) {
  return flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

// The file reads `PID on HOST`.
bool has_died_here(const std::string& holder) {
  const std::vector<std::string> words = support::split(support::split(holder, ',')[0], ' ');
  const auto id = static_cast<pid_t>(std::strtol(words[0].c_str(), nullptr, 10));
  return words.back() == host::detect_system().host && id > 0 && kill(id, 0) != 0 && errno == ESRCH;
}

}  // namespace

RunLock::RunLock(const results::RunDirectory& run, site::JobShape shape) {
  using namespace std::chrono_literals;
  std::error_code reported_on_opening;
  fs::create_directory(run.locks(), reported_on_opening);
  const fs::path path = run.locks() / fmt::format("{}x{}", shape.ranks, shape.ranks_per_node);
  lock_ = std::make_unique<support::File>(path, O_RDWR | O_CREAT);
  for (auto waited = 0ms; is_locked_by_another(*lock_); waited += 50ms) {
    const std::string holder(support::trim(support::read_file(path).value_or("")));
    if (waited > 30s || !has_died_here(holder)) {
      other_holder_ = holder.empty() ? "another process" : "process " + holder;
      return;
    }
    std::this_thread::sleep_for(50ms);
  }
  const std::optional<site::SlurmJob> job = site::current_slurm_job();
  fs::resize_file(path, 0);
  lock_->write(fmt::format("{} on {}{}\n", getpid(), host::detect_system().host,
                           job ? ", job " + job->id : ""));
}

}  // namespace collscope::driver
