#include "mpi/interposer/recorder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "host/environment.hpp"
#include "measure/clock.hpp"
#include "mpi/interposer/per_communicator.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "workload/recording_marker.hpp"

namespace collscope::interposer {
namespace {

// A communicator's group is looked up at its first call, so that unused ones are not recorded.
struct RecordedComm {
  std::optional<int> group;
  static void on_free() {}
};

// A script may start several jobs under one `collscope record`.
fs::path free_name_like(const fs::path& file) {
  fs::path path = file;
  for (int copy = 2; fs::exists(fs::symlink_status(path)); ++copy) {
    path.replace_filename(
        fmt::format("{}-{}{}", file.stem().string(), copy, file.extension().string()));
  }
  return path;
}

}  // namespace

Recorder::Recorder(const shim::Hooks& hooks, AppWorld& world, fs::path file, std::string library)
    : world_(world),
      file_(std::move(file)),
      library_(std::move(library)),
      most_calls_(support::parse_integer(
          host::environment_variable(shim::most_calls_variable).value_or("1000000"))),
      spool_(std::tmpfile(), std::fclose),
      last_end_ns_(measure::now_ns()) {
  PerCommunicator<RecordedComm>::start(
      hooks, [](MPI_Comm /*comm*/) { return std::make_shared<RecordedComm>(); });
}

int Recorder::group_of(MPI_Comm comm) {
  RecordedComm* known = has_ended_ ? nullptr : PerCommunicator<RecordedComm>::of(comm);
  if (known == nullptr) return -1;
  if (!known->group) known->group = add_group(comm);
  return *known->group;
}

int Recorder::add_group(MPI_Comm comm) {
  int is_inter = 0;
  MPI_Comm_test_inter(comm, &is_inter);
  std::vector<int> members = is_inter != 0 ? std::vector<int>{} : world_.members_of(comm);
  if (members.empty()) return -1;
  const std::lock_guard lock(mutex_);
  return groups_.try_emplace(std::move(members), groups_.size()).first->second;
}

void Recorder::spool(workload::Event event, std::int64_t start_ns, std::int64_t end_ns) {
  event.gap_ns = std::max<std::int64_t>(start_ns - last_end_ns_, 0);
  event.time_ns = end_ns - start_ns;
  if (!spool_ || std::fwrite(&event, sizeof event, 1, spool_.get()) != 1) has_lost_events_ = true;
  // The time that recording takes is no part of the program's.
  last_end_ns_ = measure::now_ns();
}

void Recorder::add_call(workload::Event call, std::int64_t start_ns, std::int64_t end_ns,
                        const MPI_Request* request) {
  const std::lock_guard lock(mutex_);
  if (calls_ >= most_calls_) return add_left_out(end_ns - start_ns);
  call.is_blocking = request == nullptr;
  spool(call, start_ns, end_ns);
  if (request != nullptr) requests_[*request] = calls_;
  open_requests_ = requests_.size();
  ++calls_;
}

void Recorder::add_completions(const std::vector<MPI_Request>& requests, std::int64_t start_ns,
                               std::int64_t end_ns) {
  const std::lock_guard lock(mutex_);
  for (MPI_Request request : requests) {
    if (const auto entry = requests_.extract(request)) {
      spool({.awaited = entry.mapped()}, std::exchange(start_ns, end_ns), end_ns);
    }
  }
  // What no collective has taken was for point-to-point calls.
  messages_ns_ += end_ns - start_ns;
  open_requests_ = requests_.size();
}

std::string Recorder::next_text() {
  constexpr std::size_t part_bytes = 1 << 20;
  std::string text;
  for (workload::Event event; text.size() < part_bytes && spool_ &&
                              std::fread(&event, sizeof event, 1, spool_.get()) == 1;) {
    text += workload::event_line(event);
  }
  return text;
}

// Ranks take turns, so that rank 0 holds one part at a time. It reads on after a failed write,
// since the others wait.
void Recorder::finish() {
  const std::int64_t tail_ns = measure::now_ns() - last_end_ns_;
  has_ended_ = true;
  mpi::MpiTeam& team = world_.team;
  // Seeking also writes what is buffered.
  const bool is_whole = spool_ && std::fseek(spool_.get(), 0, SEEK_SET) == 0 && !has_lost_events_;
  const auto has_lost_events = [&] { return !is_whole || std::ferror(spool_.get()) != 0; };
  std::int64_t most_left_out = left_out_;
  team.max({&most_left_out, 1});
  std::string own = workload::rank_line({team.rank(),
                                         world_.placement.value().node_of(team.rank()),
                                         tail_ns,
                                         {},
                                         messages_ns_.load(),
                                         left_out_ns_});
  std::vector<const std::vector<int>*> groups(groups_.size());
  for (const auto& [members, id] : groups_) groups[id] = &members;
  for (const std::vector<int>* members : groups) {
    own += workload::group_line({*members, world_.placement_of(*members).nodes()});
  }
  if (team.rank() != 0) {
    team.receive_text(0);
    for (; !own.empty(); own = next_text()) team.send_text(own, 0);
    team.send_text("", 0);
    team.any(has_lost_events());
    return;
  }

  std::optional<support::File> file;
  std::string failure;
  const auto write = [&](const std::string& text, bool is_last = false) {
    try {
      if (!file && failure.empty())
        file.emplace(file_ = free_name_like(file_), O_WRONLY | O_CREAT | O_EXCL);
      if (failure.empty()) file->write(text);
      if (failure.empty() && is_last) file->flush();
    } catch (const std::exception& error) {
      failure = error.what();
    }
  };
  workload::WorkloadHeader header{program_invocation_short_name, "record", library_, team.size()};
  if (most_left_out > 0) {
    header.notes.push_back(
        fmt::format("up to {} a rank are left out: alltoallw, neighbourhood collectives, those on "
                    "intercommunicators, or those beyond --most-calls",
                    support::plural(most_left_out, "call")));
  }
  write(workload::header_line(header));
  for (; !own.empty(); own = next_text()) write(own);
  for (int rank = 1; rank < team.size(); ++rank) {
    team.send_text("", rank);
    for (std::string text; !(text = team.receive_text(rank)).empty();) write(text);
  }
  if (team.any(has_lost_events())) {
    failure = "a rank's temporary file could not be written or read; free some of /tmp";
  }
  write(workload::closing_line(), true);
  if (!failure.empty()) {
    // A part of a recording is of no use, and would block the next attempt.
    if (file) unlink(file_.c_str());
    if (const auto marker = host::environment_variable(workload::recording_marker_variable))
      unlink(marker->c_str());
    throw MachineError("the recording is lost: " + failure);
  }
  tell_user(fmt::format("recorded {} of rank 0, and those of the others, in {}",
                        support::plural(calls_, "call"), file_.string()));
  for (const std::string& note : header.notes) tell_user("warning: " + note);
}

}  // namespace collscope::interposer
