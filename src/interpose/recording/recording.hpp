// Captures an application's collectives as a workload file, whatever library carries them.
#pragma once

#include <atomic>
#include <cstdio>
#include <map>
#include <mutex>

#include <collscope/problem.hpp>

#include "measure/team.hpp"
#include "workload/workload.hpp"

namespace collscope::recording {

/// Events wait in an unnamed temporary file, so memory does not grow with the run. Any thread may
/// add to it.
class Recording {
 public:
  /// `left_out` says which calls get no event, besides those beyond the limit.
  Recording(fs::path file, workload::WorkloadHeader header, std::string left_out);

  /// The position among this rank's groups of the one that has these ranks of the job.
  int add_group(std::vector<int> members);
  /// Returns the call's position among this rank's, or nothing if it is beyond the limit.
  std::optional<Count> add_call(const workload::Event& call, std::int64_t start_ns,
                                std::int64_t end_ns);
  void add_wait(Count call, std::int64_t start_ns, std::int64_t end_ns);
  void add_left_out(std::int64_t time_ns) {
    ++left_out_;
    left_out_ns_ += time_ns;
  }
  void add_message_time(std::int64_t time_ns) { messages_ns_ += time_ns; }
  /// Then their time counts as computation.
  void leave_messages_untimed() { times_messages_ = false; }

  bool has_ended() const { return has_ended_; }
  /// Collective among all ranks of the job. Rank 0 writes the file, or throws MachineError.
  void finish(measure::Team& team, const Placement& placement);

 private:
  void spool(workload::Event event, std::int64_t start_ns, std::int64_t end_ns);
  /// The next part of this rank's section of the file; empty at the end.
  std::string next_text();

  fs::path file_;
  workload::WorkloadHeader header_;
  std::string left_out_calls_;
  Count most_calls_;
  bool times_messages_ = true;
  std::atomic<Count> left_out_{};
  std::atomic<std::int64_t> left_out_ns_{};
  std::atomic<std::int64_t> messages_ns_{};

  std::mutex mutex_;  // for all below
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_;
  std::map<std::vector<int>, int> groups_;
  Count calls_ = 0;
  std::int64_t last_end_ns_;
  bool has_ended_ = false;
  bool has_lost_events_ = false;
};

/// Writes a line to the application's standard error, after our name.
void tell_user(const std::string& text);

}  // namespace collscope::recording
