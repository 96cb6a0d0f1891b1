// A recording of an MPI application, which knows its communicators and requests.
#pragma once

#include "interpose/recording/recording.hpp"
#include "mpi/interposer/world.hpp"

namespace collscope::interposer {

class Recorder : public recording::Recording {
 public:
  Recorder(const shim::Hooks& hooks, AppWorld& world, fs::path file, std::string library);

  /// Its position among this rank's groups; -1 for an intercommunicator, or one that spans jobs.
  int group_of(MPI_Comm comm);
  /// `request` is null for a blocking call.
  void add_mpi_call(workload::Event call, std::int64_t start_ns, std::int64_t end_ns,
                    const MPI_Request* request);

  bool awaits_requests() const { return open_requests_ > 0; }
  /// A wait or a test has ended these requests, some of which may be of collectives.
  void add_completions(const std::vector<MPI_Request>& requests, std::int64_t start_ns,
                       std::int64_t end_ns);

 private:
  AppWorld& world_;
  std::atomic<std::size_t> open_requests_{};
  std::mutex requests_mutex_;
  std::map<MPI_Request, Count> requests_;
};

/// Intercepts all collectives, the calls that complete nonblocking ones, and point-to-point calls.
std::unique_ptr<Recorder> start_recording(const shim::Hooks& hooks, AppWorld& world,
                                          const fs::path& file, const std::string& library);

}  // namespace collscope::interposer
