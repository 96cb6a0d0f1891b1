// The files in a folder or an archive. Archives are read as streams and never unpacked, so nothing
// in one can write anywhere.
#pragma once

#include <functional>
#include <vector>

#include "support/files.hpp"

namespace collscope::archives {

/// Fills up to `most` bytes. Returns how many: 0 at the end, and less than 0 at damage.
using ReadBytes = std::function<std::ptrdiff_t(char* to, std::size_t most)>;

struct ArchiveMember {
  fs::path path;
  /// 0 where it is not known.
  std::int64_t declared_bytes = 0;
  /// Whether it is all that a file holds, as in osu.log and osu.log.gz.
  bool is_bare = false;
  ReadBytes read;
};

struct ArchiveVisitor {
  std::function<void(const ArchiveMember&)> member;
  /// Called once no more of an archive can be read.
  std::function<void(const fs::path& archive, const std::string& cause)> damage;
};

/// Visits a file or a pipe itself or, if it is compressed or an archive, what it holds. Archives
/// within it are entered too. Throws InputError if it cannot be opened, and beyond 8 GiB unpacked.
void walk_file(const fs::path& path, const ArchiveVisitor& visitor);

/// At any depth and in the order of their names, without hidden ones and run directories.
std::vector<fs::path> files_in(const fs::path& folder);

}  // namespace collscope::archives
