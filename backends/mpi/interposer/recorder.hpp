// Captures an application's collectives, as a workload file.
#pragma once

#include <atomic>
#include <cstdio>
#include <map>
#include <mutex>

#include "mpi/interposer/world.hpp"
#include "workload/workload.hpp"

namespace collscope::interposer {

/// Events wait in an unnamed temporary file, so memory does not grow with the run.
class Recorder {
 public:
  Recorder(const shim::Hooks& hooks, AppWorld& world, fs::path file, std::string library);

  /// Its position among this rank's groups; -1 for an intercommunicator, or one that spans jobs.
  int group_of(MPI_Comm comm);
  /// `request` is null for a blocking call.
  void add_call(workload::Event call, std::int64_t start_ns, std::int64_t end_ns,
                const MPI_Request* request);
  void add_left_out(std::int64_t time_ns) {
    ++left_out_;
    left_out_ns_ += time_ns;
  }
  void add_message_time(std::int64_t time_ns) { messages_ns_ += time_ns; }

  bool awaits_requests() const { return open_requests_ > 0; }
  /// A wait or a test has ended these requests, some of which may be of collectives.
  void add_completions(const std::vector<MPI_Request>& requests, std::int64_t start_ns,
                       std::int64_t end_ns);

  /// Collective. Rank 0 writes the file.
  void finish();

 private:
  int add_group(MPI_Comm comm);
  void spool(workload::Event event, std::int64_t start_ns, std::int64_t end_ns);
  /// The next part of this rank's section of the file; empty at the end.
  std::string next_text();

  AppWorld& world_;
  fs::path file_;
  std::string library_;
  Count most_calls_;
  std::atomic<Count> left_out_{};
  std::atomic<std::int64_t> left_out_ns_{};
  std::atomic<std::int64_t> messages_ns_{};
  std::atomic<std::size_t> open_requests_{};

  std::mutex mutex_;  // for all below
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_;
  std::map<std::vector<int>, int> groups_;
  std::map<MPI_Request, Count> requests_;
  Count calls_ = 0;
  std::int64_t last_end_ns_;
  bool has_ended_ = false;
  bool has_lost_events_ = false;
};

/// Intercepts all collectives, the calls that complete nonblocking ones, and point-to-point calls.
std::unique_ptr<Recorder> start_recording(const shim::Hooks& hooks, AppWorld& world,
                                          const fs::path& file, const std::string& library);

}  // namespace collscope::interposer
