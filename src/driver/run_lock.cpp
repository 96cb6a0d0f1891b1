#include "driver/run_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include <fmt/format.h>

#include "host/system_info.hpp"
#include "support/output_file.hpp"
#include "support/text.hpp"

namespace collscope::driver {
namespace {

using namespace std::chrono_literals;

constexpr auto beat_interval = 1s;

// The file reads `PID on HOST, job ID`, and has a count of beats on a second line.
std::string holder_in(const std::string& text) {
  return support::split(text, '\n').front();
}

bool is_of_this_host(const std::string& holder) {
  return support::split(support::split(holder, ',')[0], ' ').back() == host::detect_system().host;
}

bool has_died_here(const std::string& holder) {
  const auto id = static_cast<pid_t>(std::strtol(holder.c_str(), nullptr, 10));
  return is_of_this_host(holder) && id > 0 && kill(id, 0) != 0 && errno == ESRCH;
}

// Opening the file anew makes a network file system look past its cache. Waiting for a change
// needs no agreement between the nodes' clocks.
bool keeps_changing(const fs::path& path, const std::string& text) {
  for (auto waited = 0ms; waited < 5 * beat_interval; waited += 100ms) {
    std::this_thread::sleep_for(100ms);
    const std::string now = support::read_file(path).value_or("");
    if (now != text) return !now.empty();
  }
  return false;
}

}  // namespace

RunLock::RunLock(const results::RunDirectory& run, site::JobShape shape) {
  std::error_code reported_on_opening;
  fs::create_directory(run.locks(), reported_on_opening);
  const fs::path path = run.locks() / fmt::format("{}x{}", shape.ranks, shape.ranks_per_node);
  lock_ = std::make_unique<support::File>(path, O_RDWR | O_CREAT);
  for (auto waited = 0ms;; waited += 50ms) {
    const int error = flock(lock_->descriptor(), LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    const std::string text = support::read_file(path).value_or("");
    const std::string holder = holder_in(text);
    if (error != EWOULDBLOCK) {
      const bool is_free =
          holder.empty() || has_died_here(holder) || (error == 0 && is_of_this_host(holder));
      if (is_free || !keeps_changing(path, text)) break;
    } else if (waited <= 30s && has_died_here(holder)) {
      std::this_thread::sleep_for(50ms);
      continue;
    }
    other_holder_ = holder.empty() ? "another process" : "process " + holder;
    return;
  }
  const std::optional<site::Allocation> job = site::current_slurm_job();
  const std::string name = fmt::format("{} on {}{}\n", getpid(), host::detect_system().host,
                                       job ? ", job " + job->id : "");
  fs::resize_file(path, 0);
  lock_->write(name);
  support::check_close(*lock_, path);
  heart_ = std::thread([this, name] { keep_beating(name); });
}

// A failed write is left for the run's own files to report.
void RunLock::keep_beating(const std::string& name) {
  std::unique_lock guard(mutex_);
  for (int beat = 1; !released_.wait_for(guard, beat_interval, [&] { return is_released_; });
       ++beat) {
    const std::string text = fmt::format("{}{}\n", name, beat);
    if (pwrite(lock_->descriptor(), text.data(), text.size(), 0) > 0)
      close(dup(lock_->descriptor()));
  }
  std::ignore = ftruncate(lock_->descriptor(), 0);
}

RunLock::~RunLock() {
  if (!heart_.joinable()) return;
  {
    const std::lock_guard guard(mutex_);
    is_released_ = true;
  }
  released_.notify_one();
  heart_.join();
}

// One that stays for long was left by a process that died.
ManifestLock::ManifestLock(const results::RunDirectory& run)
    : path_(run.path() / "launches/locked") {
  std::error_code reported_on_writing;
  for (auto waited = 0ms; waited < 20s; waited += 20ms) {
    if (fs::create_directory(path_, reported_on_writing) || reported_on_writing) return;
    std::this_thread::sleep_for(20ms);
  }
}

ManifestLock::~ManifestLock() {
  std::error_code already_gone;
  fs::remove(path_, already_gone);
}

}  // namespace collscope::driver
