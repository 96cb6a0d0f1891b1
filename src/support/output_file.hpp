// Files that appear only once they are whole, and never in place of somebody else's.
#pragma once

#include <cstdio>
#include <functional>
#include <iosfwd>

#include "support/file_errors.hpp"

namespace collscope::support {

/// Throws what closing the file would report, which its destructor cannot. Network file systems
/// report failed writes then. Unlike File::flush, this does not wait for a local disk.
void check_close(const File& file, const fs::path& path);

/// New content for a path. It is kept in a temporary file, which is removed unless it is committed.
class DraftFile {
 public:
  explicit DraftFile(fs::path path);
  ~DraftFile();
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;

  void write(std::string_view bytes);
  /// Waits for the storage, so that a full disk has been reported by the time this returns.
  void close();
  /// Closes the draft, and puts it in place of whatever has the path's name.
  void commit();

 private:
  fs::path path_;
  fs::path draft_;
  std::FILE* stream_;
};

/// Tells from a regular file's content whether the running command wrote it earlier.
using IsOwnOutput = std::function<bool(const fs::path&)>;

/// For output that is never written twice.
inline bool is_never_own(const fs::path& /*file*/) {
  return false;
}

/// Whether writing to `file` would destroy something other than the command's own earlier output.
/// Symbolic links are followed. An empty file, a pipe and a terminal have nothing to lose.
bool would_lose_data(const fs::path& file, const IsOwnOutput& is_own);

/// Writes where the symbolic links at `file` lead. Pipes, terminals and open descriptors, such as
/// /dev/stdout, are written in place, and a regular file is replaced once the new one is whole.
void write_stream(const fs::path& file, const std::function<void(std::ostream&)>& write);

/// For a file whose name collscope chooses, and whose content always begins with `start`. Throws
/// MachineError if somebody else's file has that name.
void refresh_file(const fs::path& file, const std::string& start, std::string_view content);

}  // namespace collscope::support
