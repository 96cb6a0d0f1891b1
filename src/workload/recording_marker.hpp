// How `collscope record` learns that rank 0 could not write a recording. The command makes an empty
// file beside the recording, and the rank removes it on a failure. That works from another node,
// and unlike a message it needs no room on the disk.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <random>
#include <tuple>

#include <fmt/format.h>

#include "support/files.hpp"

namespace collscope::workload {

/// The environment variable that gives the ranks the marker's path.
inline constexpr const char* recording_marker_variable = "COLLSCOPE_RECORD_MARKER";

class RecordingMarker {
 public:
  explicit RecordingMarker(const fs::path& recording)
      : path_(recording.parent_path() /
              fmt::format(".collscope-{:08x}.recording", std::random_device{}())) {
    const support::File created(path_, O_WRONLY | O_CREAT | O_EXCL);
  }
  ~RecordingMarker() { unlink(path_.c_str()); }
  RecordingMarker(const RecordingMarker&) = delete;
  RecordingMarker& operator=(const RecordingMarker&) = delete;

  const fs::path& path() const { return path_; }
  /// The file is opened, because NFS answers other questions about it from a cache.
  bool shows_failure() const { return !support::read_file(path_); }

  /// Under torchrun every node has its own command and marker, and only the first gets a recording.
  static void note_other_rank() {
    const char* path = std::getenv(recording_marker_variable);
    if (path != nullptr) std::ignore = truncate(path, 1);
  }
  bool shows_other_rank() const { return !support::read_file(path_).value_or("").empty(); }

 private:
  fs::path path_;
};

}  // namespace collscope::workload
