#include "mpi/interposer/recorder.hpp"

#include <cerrno>
#include <utility>

#include "mpi/interposer/per_communicator.hpp"

namespace collscope::interposer {
namespace {

// A communicator's group is looked up at its first call, so that unused ones are not recorded.
struct RecordedComm {
  std::optional<int> group;
  static void on_free() {}
};

}  // namespace

Recorder::Recorder(const shim::Hooks& hooks, AppWorld& world, fs::path file, std::string library)
    : Recording(std::move(file),
                {program_invocation_short_name, "record", std::move(library), world.team.size()},
                "alltoallw, neighbourhood collectives, those on intercommunicators"),
      world_(world) {
  PerCommunicator<RecordedComm>::start(
      hooks, [](MPI_Comm /*comm*/) { return std::make_shared<RecordedComm>(); });
}

int Recorder::group_of(MPI_Comm comm) {
  RecordedComm* known = has_ended() ? nullptr : PerCommunicator<RecordedComm>::of(comm);
  if (known == nullptr) return -1;
  if (known->group) return *known->group;
  int is_inter = 0;
  MPI_Comm_test_inter(comm, &is_inter);
  std::vector<int> members = is_inter != 0 ? std::vector<int>{} : world_.members_of(comm);
  return known->group.emplace(members.empty() ? -1 : add_group(std::move(members)));
}

void Recorder::add_mpi_call(workload::Event call, std::int64_t start_ns, std::int64_t end_ns,
                            const MPI_Request* request) {
  call.is_blocking = request == nullptr;
  const std::optional<Count> position = add_call(call, start_ns, end_ns);
  if (!position || request == nullptr) return;
  const std::lock_guard lock(requests_mutex_);
  requests_[*request] = *position;
  open_requests_ = requests_.size();
}

void Recorder::add_completions(const std::vector<MPI_Request>& requests, std::int64_t start_ns,
                               std::int64_t end_ns) {
  const std::lock_guard lock(requests_mutex_);
  for (MPI_Request request : requests) {
    if (const auto entry = requests_.extract(request))
      add_wait(entry.mapped(), std::exchange(start_ns, end_ns), end_ns);
  }
  // What no collective has taken was for point-to-point calls.
  add_message_time(end_ns - start_ns);
  open_requests_ = requests_.size();
}

}  // namespace collscope::interposer
