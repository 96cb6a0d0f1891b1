// The files in a folder or an archive. Archives are read as streams and never unpacked, so nothing
// in one can write anywhere.
#pragma once

#include <functional>
#include <vector>

#include "support/files.hpp"

namespace collscope {

/// Fills up to `most` bytes. Returns how many: 0 at the end, and less than 0 at damage.
using ReadBytes = std::function<std::ptrdiff_t(char* to, std::size_t most)>;

struct ArchiveMember {
  fs::path path;
  /// 0 where the archive does not say.
  std::int64_t declared_bytes = 0;
  /// Whether it is all that a compressed file holds, as in osu.log.gz.
  bool is_bare = false;
  ReadBytes read;
};

struct ArchiveVisitor {
  std::function<void(const ArchiveMember&)> member;
  /// Called once no more of an archive can be read.
  std::function<void(const fs::path& archive, const std::string& cause)> damage;
};

/// How much of a file's start `is_archive` needs.
inline constexpr std::size_t archive_magic_bytes = 262;
/// A compressed file counts as one.
bool is_archive(std::string_view head);

/// Reads `bytes` if that is set, and otherwise the file. Archives within it are entered too. Throws
/// InputError beyond 8 GiB.
void walk_archive(const fs::path& path, const ReadBytes& bytes, const ArchiveVisitor& visitor);

/// Gives `head`, and then what `rest` gives if that is set.
ReadBytes bytes_from(std::string head, ReadBytes rest = {});

/// At any depth and in the order of their names, without hidden ones and run directories.
std::vector<fs::path> files_in(const fs::path& folder);

}  // namespace collscope
