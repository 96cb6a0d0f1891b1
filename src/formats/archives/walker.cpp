#include "formats/archives/walker.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <memory>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/unpacked_size.hpp"

#ifdef COLLSCOPE_HAS_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>
#endif

namespace collscope {
namespace {

// Such as .git, and the `._NAME` files that macOS adds to archives.
bool is_hidden(const fs::path& path) {
  return path.filename().string().starts_with('.');
}

#ifdef COLLSCOPE_HAS_LIBARCHIVE

// So that empty files count too.
constexpr std::int64_t header_bytes = 512;

using ArchiveStream = std::unique_ptr<archive, int (*)(archive*)>;

ArchiveStream new_archive_stream() {
  ArchiveStream stream(archive_read_new(), archive_read_free);
  for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                             archive_read_support_filter_xz, archive_read_support_filter_zstd,
                             archive_read_support_format_tar, archive_read_support_format_zip,
                             archive_read_support_format_raw}) {
    support(stream.get());
  }
  return stream;
}

std::int64_t declared_bytes(archive_entry* entry) {
  return std::clamp<std::int64_t>(archive_entry_size(entry), 0, max_unpacked_bytes + 1);
}

[[noreturn]] void refuse_as_too_large(const fs::path& path) {
  throw InputError(fmt::format(
      "{} is beyond the limit of 8 GiB unpacked; give the files that you need by themselves",
      path.string()));
}

// A file that cannot be read is not a damaged archive, whose complete part would be kept. Filters
// replace the reader's error by their own, so the file is read once more to tell the two apart.
void require_readable(const fs::path& path) {
  constexpr std::size_t part_bytes = 16 << 20;
  std::int64_t offset = 0;
  while (read_file(path, offset, part_bytes).value_or("").size() == part_bytes)
    offset += part_bytes;
}

// From the headers alone.
void require_declared_room(const fs::path& path) {
  const ArchiveStream stream = new_archive_stream();
  if (archive_read_open_filename(stream.get(), path.c_str(), 1 << 16) < ARCHIVE_WARN) return;
  std::int64_t total = 0;
  for (archive_entry* entry = nullptr;;) {
    const int state = archive_read_next_header(stream.get(), &entry);
    if (state != ARCHIVE_OK && state != ARCHIVE_WARN) return;
    total += declared_bytes(entry) + header_bytes;
    if (total > max_unpacked_bytes) refuse_as_too_large(path);
  }
}

// Feeds libarchive from a stream. No exception may cross the library, so one is kept for later.
struct Feed {
  const ReadBytes& read;
  std::vector<char> block = std::vector<char>(1 << 16);
  std::exception_ptr failure{};

  static la_ssize_t next(archive* /*stream*/, void* self, const void** bytes) {
    Feed& feed = *static_cast<Feed*>(self);
    *bytes = feed.block.data();
    try {
      return feed.read(feed.block.data(), feed.block.size());
    } catch (...) {
      feed.failure = std::current_exception();
      return -1;
    }
  }
};

class ArchiveWalker {
 public:
  explicit ArchiveWalker(const ArchiveVisitor& visitor) : visitor_(visitor) {}

  void walk(const fs::path& path, const ReadBytes& bytes, int depth = 0) {
    Feed feed{bytes};
    const ArchiveStream stream = new_archive_stream();
    // Of a file that can be read again, until it has been measured.
    auto file_bytes = static_cast<std::int64_t>(bytes ? 0 : fs::file_size(path));
    int state = bytes ? archive_read_open(stream.get(), &feed, nullptr, Feed::next, nullptr)
                      : archive_read_open_filename(stream.get(), path.c_str(), 1 << 16);
    archive_entry* entry = nullptr;
    while (state >= ARCHIVE_WARN &&
           (state = archive_read_next_header(stream.get(), &entry)) >= ARCHIVE_WARN) {
      if (state == ARCHIVE_EOF || !read_member(path, stream.get(), entry, depth)) break;
      if (nears_unpacked_limit(unpacked_bytes_, archive_filter_bytes(stream.get(), -1),
                               file_bytes)) {
        require_declared_room(path);
        file_bytes = 0;
      }
    }
    if (feed.failure) std::rethrow_exception(feed.failure);
    if (state == ARCHIVE_EOF) return;
    if (!bytes) require_readable(path);
    const char* cause = archive_error_string(stream.get());
    visitor_.damage(path, cause != nullptr ? cause : "no cause given");
  }

 private:
  // Returns whether the member was whole.
  bool read_member(const fs::path& path, archive* stream, archive_entry* entry, int depth) {
    // One compressed file, such as osu.log.gz, has no name of its own.
    const bool is_bare = archive_format(stream) == ARCHIVE_FORMAT_RAW;
    const char* name = archive_entry_pathname(entry);
    const fs::path member = is_bare ? path.parent_path() / path.stem()
                                    : path / fs::path(name != nullptr ? name : "").relative_path();
    if (unpacked_bytes_ + declared_bytes(entry) > max_unpacked_bytes) refuse_as_too_large(member);
    unpacked_bytes_ += header_bytes;
    // The library must not be asked again after the end or after damage.
    la_ssize_t got = 1;
    const ReadBytes read = [&](char* to, std::size_t most) {
      if (got > 0) got = archive_read_data(stream, to, most);
      unpacked_bytes_ += std::max<la_ssize_t>(got, 0);
      if (unpacked_bytes_ > max_unpacked_bytes) refuse_as_too_large(member);
      return got;
    };
    std::array<char, 1 << 16> block;  // NOLINT(*-member-init): filled before it is read
    if (archive_entry_filetype(entry) == AE_IFREG && !is_hidden(member)) {
      std::string head;
      while (head.size() < archive_magic_bytes && read(block.data(), archive_magic_bytes) > 0)
        head.append(block.data(), got);
      if (depth < 2 && is_archive(head)) {
        walk(member, bytes_from(head, read), depth + 1);
      } else {
        visitor_.member({member, declared_bytes(entry), is_bare, bytes_from(head, read)});
      }
    }
    while (got > 0) read(block.data(), block.size());
    return got == 0;
  }

  const ArchiveVisitor& visitor_;
  std::int64_t unpacked_bytes_ = 0;
};

#endif

}  // namespace

bool is_archive(std::string_view head) {
  constexpr std::array magic{"\x1f\x8b", "PK\x03\x04", "BZh", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd"};
  return std::ranges::any_of(magic, [&](const char* start) { return head.starts_with(start); }) ||
         (head.size() >= archive_magic_bytes && head.substr(257, 5) == "ustar");
}

void walk_archive(const fs::path& path, [[maybe_unused]] const ReadBytes& bytes,
                  [[maybe_unused]] const ArchiveVisitor& visitor) {
#ifdef COLLSCOPE_HAS_LIBARCHIVE
  ArchiveWalker(visitor).walk(path, bytes);
#else
  throw InputError(fmt::format(
      "{} is an archive, and this collscope was built without libarchive; unpack it and give the "
      "folder",
      path.string()));
#endif
}

ReadBytes bytes_from(std::string head, ReadBytes rest) {
  return [head = std::move(head), rest = std::move(rest), at = std::size_t{0}](
             char* to, std::size_t most) mutable -> std::ptrdiff_t {
    if (at == head.size()) return rest ? rest(to, most) : 0;
    const std::size_t got = head.copy(to, most, at);
    at += got;
    return static_cast<std::ptrdiff_t>(got);
  };
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied);
  std::error_code unreadable;
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    if (is_hidden(entry->path()) || fs::exists(entry->path() / "launches", unreadable)) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(unreadable)) {
      files.push_back(entry->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace collscope
