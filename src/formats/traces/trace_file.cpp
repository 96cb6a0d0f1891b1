#include "formats/traces/trace_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/file_errors.hpp"
#include "support/text_file.hpp"
#include "support/unpacked_size.hpp"

#ifdef COLLSCOPE_HAS_ZLIB
#include <zlib.h>
#endif

namespace collscope {
namespace {

constexpr std::size_t block_bytes = 1 << 20;

#ifdef COLLSCOPE_HAS_ZLIB

// zlib passes a file that is not compressed through.
void* open_bytes(const fs::path& path) {
  return gzopen(path.c_str(), "rb");
}
void close_bytes(void* handle) {
  gzclose(static_cast<gzFile>(handle));
}
std::ptrdiff_t read_bytes(void* handle, char* to, std::size_t most, const fs::path& path) {
  const int got = gzread(static_cast<gzFile>(handle), to, static_cast<unsigned>(most));
  int error = Z_OK;
  gzerror(static_cast<gzFile>(handle), &error);
  if (error == Z_ERRNO && errno != EISDIR) fail_to_read(path);
  return got == 0 && error != Z_OK ? -1 : got;
}
// Of the file, so far; 0 if it is not compressed.
std::int64_t packed_bytes_read(void* handle) {
  return gzdirect(static_cast<gzFile>(handle)) != 0 ? 0 : gzoffset(static_cast<gzFile>(handle));
}

#else

void* open_bytes(const fs::path& path) {
  if (read_file(path, 0, 2) == "\x1f\x8b") {
    throw InputError(path.string() +
                     " is compressed, and this collscope was built without zlib; gunzip it");
  }
  return std::fopen(path.c_str(), "rb");
}
void close_bytes(void* handle) {
  std::fclose(static_cast<std::FILE*>(handle));
}
std::ptrdiff_t read_bytes(void* handle, char* to, std::size_t most, const fs::path& path) {
  const std::size_t got = std::fread(to, 1, most, static_cast<std::FILE*>(handle));
  if (std::ferror(static_cast<std::FILE*>(handle)) == 0) return static_cast<std::ptrdiff_t>(got);
  if (errno != EISDIR) fail_to_read(path);
  return -1;
}
std::int64_t packed_bytes_read(void* /*handle*/) {
  return 0;
}

#endif

// It stops at the limit. gzip's own record of the size is modulo 4 GiB, and of the last part only.
std::int64_t count_unpacked_bytes(const fs::path& path) {
  const std::unique_ptr<void, void (*)(void*)> handle(open_bytes(path), close_bytes);
  std::string block(block_bytes, '\0');
  std::int64_t total = 0;
  while (handle && total <= max_unpacked_bytes) {
    const std::ptrdiff_t got = read_bytes(handle.get(), block.data(), block.size(), path);
    if (got <= 0) break;
    total += got;
  }
  return total;
}

// The byte-order mark that UTF-16 with this start has or lacks; empty for other files. A binary
// trace may hold a zero among its first bytes, but not in every second one.
std::string utf16_mark_of(std::string_view start) {
  const auto has_zeros = [&](std::size_t at) {
    return start.size() >= 4 && start[at] == 0 && start[at + 2] == 0 && start[1 - at] != 0;
  };
  if (start.starts_with("\xff\xfe") || has_zeros(1)) return "\xff\xfe";
  return start.starts_with("\xfe\xff") || has_zeros(0) ? "\xfe\xff" : "";
}

}  // namespace

TraceFile::TraceFile(fs::path path)
    : path_(std::move(path)), handle_(open_bytes(path_), close_bytes) {
  if (!handle_)
    throw InputError(fmt::format("cannot read {}; check its path and permissions", path_.string()));
  if (fs::is_regular_file(path_)) file_bytes_ = static_cast<std::int64_t>(fs::file_size(path_));
  read_ = [this](char* to, std::size_t most) { return read_bytes(handle_.get(), to, most, path_); };
  start();
}

TraceFile::TraceFile(const ArchiveMember& member)
    : path_(member.path), handle_(nullptr, close_bytes), read_(member.read) {
  start();
}

void TraceFile::start() {
  stream_.exceptions(std::ios::badbit);  // or getline would swallow ours
  fill_block();
  utf16_mark_ = utf16_mark_of(block_);
  if (!utf16_mark_.empty() || block_.starts_with("\xef\xbb\xbf")) block_ = to_utf8(block_);
  setg(block_.data(), block_.data(), block_.data() + block_.size());
}

std::string TraceFile::rest(std::string_view kind) {
  std::string bytes;
  while (sgetc() != traits_type::eof()) {
    bytes.append(gptr(), egptr());
    setg(eback(), egptr(), egptr());
    if (bytes.size() > 256 << 20) throw InputError(fmt::format("{} is limited to 256 MiB", kind));
  }
  return bytes;
}

void TraceFile::require_within_limit() {
  const std::int64_t packed_bytes = handle_ ? packed_bytes_read(handle_.get()) : 0;
  if (counted_bytes_ == 0 && packed_bytes > 0 &&
      nears_unpacked_limit(read_bytes_, packed_bytes, file_bytes_)) {
    counted_bytes_ = count_unpacked_bytes(path_);
  }
  if (std::max({read_bytes_, file_bytes_, counted_bytes_}) <= max_unpacked_bytes) return;
  throw InputError(path_.string() + " is beyond the limit of 8 GiB unpacked; trace fewer steps");
}

void TraceFile::fill_block() {
  block_.resize(block_bytes);
  std::size_t filled = 0;
  for (std::ptrdiff_t got = 1; got > 0 && filled < block_bytes; filled += got) {
    if ((got = read_(block_.data() + filled, block_bytes - filled)) < 0) {
      throw InputError(
          fmt::format("{} is cut short or damaged after {} bytes of its content; copy it again",
                      path_.string(), read_bytes_));
    }
    read_bytes_ += got;
  }
  block_.resize(filled);
  require_within_limit();
}

int TraceFile::underflow() {
  fill_block();
  if (!utf16_mark_.empty()) block_ = to_utf8(utf16_mark_ + block_);
  setg(block_.data(), block_.data(), block_.data() + block_.size());
  return block_.empty() ? traits_type::eof() : traits_type::to_int_type(block_[0]);
}

}  // namespace collscope
