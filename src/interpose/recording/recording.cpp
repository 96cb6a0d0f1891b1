#include "interpose/recording/recording.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "host/environment.hpp"
#include "interpose/shim/hooks.hpp"
#include "measure/clock.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "workload/recording_marker.hpp"

namespace collscope::recording {
namespace {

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

Recording::Recording(fs::path file, workload::WorkloadHeader header, std::string left_out)
    : file_(std::move(file)),
      header_(std::move(header)),
      left_out_calls_(std::move(left_out)),
      most_calls_(support::parse_integer(
          host::environment_variable(shim::most_calls_variable).value_or("1000000"))),
      spool_(std::tmpfile(), std::fclose),
      last_end_ns_(measure::now_ns()) {}

int Recording::add_group(std::vector<int> members) {
  const std::lock_guard lock(mutex_);
  return groups_.try_emplace(std::move(members), groups_.size()).first->second;
}

void Recording::spool(workload::Event event, std::int64_t start_ns, std::int64_t end_ns) {
  event.gap_ns = std::max<std::int64_t>(start_ns - last_end_ns_, 0);
  event.time_ns = end_ns - start_ns;
  if (!spool_ || std::fwrite(&event, sizeof event, 1, spool_.get()) != 1) has_lost_events_ = true;
  // The time that recording takes is no part of the program's.
  last_end_ns_ = measure::now_ns();
}

std::optional<Count> Recording::add_call(const workload::Event& call, std::int64_t start_ns,
                                         std::int64_t end_ns) {
  const std::lock_guard lock(mutex_);
  if (calls_ >= most_calls_) {
    add_left_out(end_ns - start_ns);
    return std::nullopt;
  }
  spool(call, start_ns, end_ns);
  return calls_++;
}

void Recording::add_wait(Count call, std::int64_t start_ns, std::int64_t end_ns) {
  const std::lock_guard lock(mutex_);
  spool({.awaited = call}, start_ns, end_ns);
}

std::string Recording::next_text() {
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
void Recording::finish(measure::Team& team, const Placement& placement) {
  const std::int64_t tail_ns = measure::now_ns() - last_end_ns_;
  has_ended_ = true;
  // Seeking also writes what is buffered.
  const bool is_whole = spool_ && std::fseek(spool_.get(), 0, SEEK_SET) == 0 && !has_lost_events_;
  const auto has_lost_events = [&] { return !is_whole || std::ferror(spool_.get()) != 0; };
  std::int64_t most_left_out = left_out_;
  team.max({&most_left_out, 1});
  std::string own =
      workload::rank_line({team.rank(),
                           placement.node_of(team.rank()),
                           tail_ns,
                           {},
                           times_messages_ ? std::optional(messages_ns_.load()) : std::nullopt,
                           left_out_ns_});
  std::vector<const std::vector<int>*> groups(groups_.size());
  for (const auto& [members, id] : groups_) groups[id] = &members;
  for (const std::vector<int>* members : groups) {
    own += workload::group_line({*members, placement.among(*members).nodes()});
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
  workload::WorkloadHeader header = header_;
  if (most_left_out > 0) {
    header.notes.push_back(
        fmt::format("up to {} a rank are left out: {}, or those beyond --most-calls",
                    support::plural(most_left_out, "call"), left_out_calls_));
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
  for (const std::string& note : std::span(header.notes).subspan(header_.notes.size()))
    tell_user("warning: " + note);
}

void tell_user(const std::string& text) {
  std::fputs(("collscope: " + text + "\n").c_str(), stderr);
}

}  // namespace collscope::recording
