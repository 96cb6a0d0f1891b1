#include "formats/archives/walker.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <exception>
#include <memory>
#include <thread>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/file_errors.hpp"
#include "support/text_file.hpp"

namespace collscope::archives {
namespace {

// Such as .git, and the `._NAME` files that macOS adds to archives.
bool is_hidden(const fs::path& path) {
  return path.filename().string().starts_with('.');
}

constexpr std::int64_t max_unpacked_bytes = std::int64_t{8} << 30U;
// Each member counts as this much more, so that empty files count too.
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

// A compressed file counts as one. The library fails to open it if the head is too short to unpack.
bool is_archive(std::string_view head) {
  if (head.empty()) return false;
  const ArchiveStream stream = new_archive_stream();
  archive_entry* entry = nullptr;
  return archive_read_open_memory(stream.get(), head.data(), head.size()) < ARCHIVE_WARN ||
         archive_filter_code(stream.get(), 0) != ARCHIVE_FILTER_NONE ||
         (archive_read_next_header(stream.get(), &entry) != ARCHIVE_EOF &&
          archive_format(stream.get()) != ARCHIVE_FORMAT_RAW);
}

std::int64_t declared_bytes(archive_entry* entry) {
  return std::clamp<std::int64_t>(archive_entry_size(entry), 0, max_unpacked_bytes + 1);
}

void require_within_limit(const fs::path& path, std::int64_t unpacked_bytes) {
  if (unpacked_bytes <= max_unpacked_bytes) return;
  throw InputError(
      fmt::format("{} is beyond the limit of 8 GiB unpacked; give only the files that "
                  "you need, or trace fewer steps",
                  path.string()));
}

// A file that cannot be read is not a damaged archive, whose complete part would be kept. Filters
// replace the reader's error by their own, so the file is read once more to tell the two apart.
void require_readable(const fs::path& path) {
  constexpr std::size_t part_bytes = 16 << 20;
  std::int64_t offset = 0;
  while (support::read_file(path, offset, part_bytes).value_or("").size() == part_bytes)
    offset += part_bytes;
}

// Headers give the sizes of an archive's members. A compressed file does not reliably state its
// size, so it is unpacked, which is many times as quick as parsing it.
void measure_whole_file(const fs::path& path) {
  const ArchiveStream stream = new_archive_stream();
  if (archive_read_open_filename(stream.get(), path.c_str(), 1 << 16) < ARCHIVE_WARN) return;
  std::int64_t total = 0;
  for (archive_entry* entry = nullptr;;) {
    const int state = archive_read_next_header(stream.get(), &entry);
    if (state != ARCHIVE_OK && state != ARCHIVE_WARN) return;
    require_within_limit(path, total += declared_bytes(entry) + header_bytes);
    const void* block = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    while (archive_format(stream.get()) == ARCHIVE_FORMAT_RAW &&
           archive_read_data_block(stream.get(), &block, &size, &offset) == ARCHIVE_OK) {
      require_within_limit(path, offset + static_cast<std::int64_t>(size));
    }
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
  /// `file_bytes` is 0 for a pipe, which can be read only once.
  ArchiveWalker(const fs::path& file, std::int64_t file_bytes, const ArchiveVisitor& visitor)
      : file_(file), unmeasured_bytes_(file_bytes), visitor_(visitor) {}

  void visit(ArchiveMember member, int depth) {
    // The longest signature is a header of tar, of 512 bytes.
    std::string head(512, '\0');
    std::size_t size = 0;
    for (std::ptrdiff_t got = 0;
         size < head.size() && (got = member.read(&head[size], head.size() - size)) > 0;)
      size += got;
    std::string_view unread(head.data(), size);
    member.read = [&, rest = std::move(member.read)](char* to, std::size_t most) {
      if (unread.empty()) return rest(to, most);
      const std::size_t got = unread.copy(to, most);
      unread.remove_prefix(got);
      return static_cast<std::ptrdiff_t>(got);
    };
    if (depth < 3 && is_archive(unread)) return unpack(member, depth);
    visitor_.member(member);
  }

 private:
  void unpack(const ArchiveMember& packed, int depth) {
    Feed feed{packed.read};
    const ArchiveStream stream = new_archive_stream();
    // The library seeks in a file, to skip members and to find the directory of a zip.
    const bool is_file = depth == 0 && packed.declared_bytes > 0;
    if (is_file) outermost_ = stream.get();
    int state = is_file ? archive_read_open_filename(stream.get(), file_.c_str(), 1 << 16)
                        : archive_read_open(stream.get(), &feed, nullptr, Feed::next, nullptr);
    archive_entry* entry = nullptr;
    while (state >= ARCHIVE_WARN &&
           (state = archive_read_next_header(stream.get(), &entry)) >= ARCHIVE_WARN) {
      if (state == ARCHIVE_EOF || !read_member(packed.path, stream.get(), entry, depth)) break;
    }
    if (feed.failure) std::rethrow_exception(feed.failure);
    if (state == ARCHIVE_EOF) return;
    if (is_file) require_readable(file_);
    const char* cause = archive_error_string(stream.get());
    visitor_.damage(packed.path,
                    fmt::format("{}, after {} bytes", cause != nullptr ? cause : "no cause given",
                                unpacked_bytes_));
  }

  // Returns whether the member was whole.
  bool read_member(const fs::path& path, archive* stream, archive_entry* entry, int depth) {
    // One compressed file, such as osu.log.gz, has no name of its own.
    const bool is_bare = archive_format(stream) == ARCHIVE_FORMAT_RAW;
    const char* name = archive_entry_pathname(entry);
    const fs::path member = is_bare ? path.parent_path() / path.stem()
                                    : path / fs::path(name != nullptr ? name : "").relative_path();
    require_within_limit(member, unpacked_bytes_ + declared_bytes(entry));
    count(header_bytes);
    // The library must not be asked again after the end or after damage.
    la_ssize_t got = 1;
    const ReadBytes read = [&](char* to, std::size_t most) {
      if (got > 0) got = archive_read_data(stream, to, most);
      count(std::max<la_ssize_t>(got, 0));
      return got;
    };
    if (archive_entry_filetype(entry) == AE_IFREG && (is_bare || !is_hidden(member)))
      visit({member, declared_bytes(entry), is_bare, read}, depth + 1);
    std::array<char, 1 << 16> block;  // NOLINT(*-member-init): filled before it is read
    while (got > 0) read(block.data(), block.size());
    return got == 0;
  }

  // A file that would come near the limit, if it all unpacks as its start did, is measured first.
  void count(std::int64_t bytes) {
    require_within_limit(file_, unpacked_bytes_ += bytes);
    if (unmeasured_bytes_ == 0 || unpacked_bytes_ < 1 << 20) return;
    const double ratio = static_cast<double>(unpacked_bytes_) /
                         static_cast<double>(archive_filter_bytes(outermost_, -1) + 1);
    if (ratio * static_cast<double>(unmeasured_bytes_) < max_unpacked_bytes / 2.0) return;
    measure_whole_file(file_);
    unmeasured_bytes_ = 0;
  }

  const fs::path& file_;
  std::int64_t unmeasured_bytes_;
  const ArchiveVisitor& visitor_;
  archive* outermost_ = nullptr;
  std::int64_t unpacked_bytes_ = 0;
};

// libarchive ignores gzip's checksum, so zlib reads the same file meanwhile, on another thread.
class GzipCheck {
 public:
  explicit GzipCheck(const fs::path& path)
      : path_(path),
        file_(fs::is_regular_file(path) ? gzopen(path.c_str(), "rbe") : nullptr, gzclose) {
    if (!file_ || gzdirect(file_.get()) != 0) return;
    reader_ = std::jthread([this](const std::stop_token& stop) {
      std::vector<char> block(1 << 18);
      while (!stop.stop_requested() && gztell(file_.get()) <= max_unpacked_bytes &&
             gzread(file_.get(), block.data(), block.size()) > 0) {
      }
    });
  }

  void require_right_checksum() {
    if (!reader_.joinable()) return;
    reader_.join();
    int code = 0;
    if (std::string_view(gzerror(file_.get(), &code)).ends_with(" check")) {
      throw InputError(path_.string() + " is damaged: its checksum is wrong; copy it again");
    }
  }

 private:
  const fs::path& path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::jthread reader_;
};

}  // namespace

void walk_file(const fs::path& path, const ArchiveVisitor& visitor) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  if (!file && (errno == EIO || errno == ESTALE)) support::fail_to_read(path);
  if (!file) support::refuse_unreadable(path);
  const auto size = static_cast<std::int64_t>(fs::is_regular_file(path) ? fs::file_size(path) : 0);
  require_within_limit(path, size);
  std::int64_t total = 0;
  const ReadBytes read = [&](char* to, std::size_t most) {
    const auto got = static_cast<std::ptrdiff_t>(std::fread(to, 1, most, file.get()));
    if (std::ferror(file.get()) != 0) support::fail_to_read(path);
    require_within_limit(path, total += got);
    return got;
  };
  GzipCheck check(path);
  ArchiveWalker(path, size, visitor).visit({path, size, true, read}, 0);
  check.require_right_checksum();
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

}  // namespace collscope::archives
