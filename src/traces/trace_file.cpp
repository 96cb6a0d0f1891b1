#include "traces/trace_file.hpp"

#include <cstdio>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "core/text_file.hpp"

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
std::ptrdiff_t read_bytes(void* handle, char* to) {
  const int got = gzread(static_cast<gzFile>(handle), to, block_bytes);
  int error = Z_OK;
  gzerror(static_cast<gzFile>(handle), &error);
  return got == 0 && error != Z_OK ? -1 : got;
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
std::ptrdiff_t read_bytes(void* handle, char* to) {
  return static_cast<std::ptrdiff_t>(
      std::fread(to, 1, block_bytes, static_cast<std::FILE*>(handle)));
}

#endif

}  // namespace

TraceFile::TraceFile(fs::path path)
    : path_(std::move(path)), handle_(open_bytes(path_), close_bytes) {
  if (!handle_)
    throw InputError(fmt::format("cannot read {}; check its path and permissions", path_.string()));
  stream_.exceptions(std::ios::badbit);  // or getline would swallow ours
  TraceFile::underflow();
}

int TraceFile::underflow() {
  constexpr std::int64_t most_bytes = std::int64_t{8} << 30U;
  block_.resize(block_bytes);
  const std::ptrdiff_t got = read_bytes(handle_.get(), block_.data());
  if (got < 0) {
    throw InputError(
        fmt::format("{} is cut short or damaged after {} bytes of its content; copy it again",
                    path_.string(), read_bytes_));
  }
  block_.resize(got);
  const bool is_first = read_bytes_ == 0;
  if ((read_bytes_ += got) > most_bytes ||
      (is_first && fs::is_regular_file(path_) && fs::file_size(path_) > most_bytes)) {
    throw InputError(path_.string() + " is beyond the limit of 8 GiB unpacked; trace fewer steps");
  }
  if (is_first || !utf16_mark_.empty()) {
    const std::string start = block_.substr(0, 2);
    block_ = to_utf8(utf16_mark_ + block_);
    if (is_first && (start == "\xff\xfe" || start == "\xfe\xff")) utf16_mark_ = start;
  }
  setg(block_.data(), block_.data(), block_.data() + block_.size());
  return block_.empty() ? traits_type::eof() : traits_type::to_int_type(block_[0]);
}

}  // namespace collscope
