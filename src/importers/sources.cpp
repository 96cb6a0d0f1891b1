#include "importers/sources.hpp"

#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "core/text_file.hpp"
#include "core/unpacked_size.hpp"

#ifdef COLLSCOPE_HAS_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>
#endif

namespace collscope {
namespace {

constexpr std::size_t file_limit_mib = 256;
constexpr std::size_t magic_bytes = 262;

bool is_archive(std::string_view head) {
  constexpr std::array magic{"\x1f\x8b", "PK\x03\x04", "BZh", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd"};
  return std::ranges::any_of(magic, [&](const char* start) { return head.starts_with(start); }) ||
         (head.size() >= magic_bytes && head.substr(257, 5) == "ustar");
}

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

[[noreturn]] void refuse_as_too_large(const fs::path& path, const std::string& limit) {
  throw InputError(
      fmt::format("{} is beyond the limit of {}; import the files that you need by themselves",
                  path.string(), limit));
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
    if (total > max_unpacked_bytes) refuse_as_too_large(path, "8 GiB unpacked");
  }
}

class ArchiveWalker {
 public:
  ArchiveWalker(Harvest& harvest, const VisitFile& visit) : harvest_(harvest), visit_(visit) {}

  // Reads `bytes` if there are any, and otherwise the file.
  void walk(const fs::path& path, std::string_view bytes, int depth = 0) {
    const ArchiveStream stream = new_archive_stream();
    // Of a file that can be read again, until it has been measured.
    auto file_bytes = static_cast<std::int64_t>(bytes.empty() ? fs::file_size(path) : 0);
    int state = bytes.empty() ? archive_read_open_filename(stream.get(), path.c_str(), 1 << 16)
                              : archive_read_open_memory(stream.get(), bytes.data(), bytes.size());
    archive_entry* entry = nullptr;
    while (state >= ARCHIVE_WARN &&
           (state = archive_read_next_header(stream.get(), &entry)) >= ARCHIVE_WARN) {
      if (state == ARCHIVE_EOF) return;
      if (!read_member(path, stream.get(), entry, depth)) break;
      if (nears_unpacked_limit(unpacked_bytes_, archive_filter_bytes(stream.get(), -1),
                               file_bytes)) {
        require_declared_room(path);
        file_bytes = 0;
      }
    }
    if (bytes.empty()) require_readable(path);
    const char* cause = archive_error_string(stream.get());
    harvest_.warn(path, fmt::format("the archive is truncated or damaged ({}); its complete files "
                                    "are kept",
                                    cause != nullptr ? cause : "no cause given"));
  }

 private:
  bool read_member(const fs::path& path, archive* stream, archive_entry* entry, int depth) {
    // One compressed file, such as osu.log.gz, has no name of its own.
    const bool is_bare = archive_format(stream) == ARCHIVE_FORMAT_RAW;
    const char* name = archive_entry_pathname(entry);
    const fs::path member = is_bare ? path.parent_path() / path.stem()
                                    : path / fs::path(name != nullptr ? name : "").relative_path();
    require_room(member, declared_bytes(entry));
    std::string bytes;
    std::array<char, 1 << 16> block;  // NOLINT(*-member-init): filled before it is read
    la_ssize_t got = 0;
    while ((got = archive_read_data(stream, block.data(), block.size())) > 0) {
      bytes.append(block.data(), got);
      require_room(member, std::ssize(bytes));
    }
    unpacked_bytes_ += std::ssize(bytes) + header_bytes;
    // A log is of use as far as it goes.
    if (got < 0 && !is_bare) return false;
    if (archive_entry_filetype(entry) != AE_IFREG || is_hidden(member)) return true;
    if (depth < 2 && is_archive(bytes)) {
      walk(member, bytes, depth + 1);
    } else {
      visit_(member, std::move(bytes));
    }
    return got == 0;
  }

  void require_room(const fs::path& member, std::int64_t bytes) const {
    if (unpacked_bytes_ + bytes > max_unpacked_bytes) refuse_as_too_large(member, "8 GiB unpacked");
    if (bytes <= std::int64_t{file_limit_mib} << 20U) return;
    refuse_as_too_large(member,
                        fmt::format("{} MiB for one file (and 8 GiB in all)", file_limit_mib));
  }

  Harvest& harvest_;
  const VisitFile& visit_;
  std::int64_t unpacked_bytes_ = 0;
};

void walk_archive(const fs::path& path, std::string_view bytes, Harvest& harvest,
                  const VisitFile& visit) {
  ArchiveWalker(harvest, visit).walk(path, bytes);
}

#else

void walk_archive(const fs::path& path, std::string_view /*bytes*/, Harvest& /*harvest*/,
                  const VisitFile& /*visit*/) {
  throw InputError(
      fmt::format("{} is an archive, and this collscope was built without libarchive; unpack it "
                  "and import the folder",
                  path.string()));
}

#endif

void walk_file(const fs::path& path, Harvest& harvest, const VisitFile& visit) {
  // A pipe can be read only once.
  if (fs::is_regular_file(path) && is_archive(read_file(path, 0, magic_bytes).value_or(""))) {
    return walk_archive(path, "", harvest, visit);
  }
  std::string bytes = read_users_file(path, file_limit_mib);
  if (is_archive(bytes)) return walk_archive(path, bytes, harvest, visit);
  visit(path, std::move(bytes));
}

}  // namespace

void for_each_file(const fs::path& path, Harvest& harvest, const VisitFile& visit) {
  if (!fs::is_directory(path)) return walk_file(path, harvest, visit);
  std::vector<fs::path> files;
  fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied);
  std::error_code unreadable;
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    if (is_hidden(entry->path()) || fs::exists(entry->path() / "launches", unreadable)) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(unreadable)) {
      files.push_back(entry->path());
    }
  }
  std::ranges::sort(files);
  for (const fs::path& file : files) walk_file(file, harvest, visit);
}

}  // namespace collscope
