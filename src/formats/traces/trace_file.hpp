// A trace as a stream of UTF-8, whether it is compressed or not, and however large it is.
#pragma once

#include <istream>
#include <memory>
#include <string_view>

#include "formats/archives/walker.hpp"

namespace collscope {

/// Reading throws InputError for a damaged archive, and beyond 8 GiB.
class TraceFile : private std::streambuf {
 public:
  explicit TraceFile(fs::path path);
  explicit TraceFile(const ArchiveMember& member);

  const fs::path& path() const { return path_; }
  /// Up to the first mebibyte, before any is read.
  std::string_view head() const { return block_; }
  std::istream& stream() { return stream_; }
  /// All that is unread. Throws InputError beyond 256 MiB, and calls the file `kind` there.
  std::string rest(std::string_view kind);

 private:
  int underflow() override;
  void start();
  void fill_block();
  void require_within_limit();

  fs::path path_;
  /// Null for a member of an archive.
  std::unique_ptr<void, void (*)(void*)> handle_;
  ReadBytes read_;
  std::string block_;
  std::string utf16_mark_;
  std::int64_t read_bytes_ = 0;
  /// 0 for a pipe.
  std::int64_t file_bytes_ = 0;
  /// The whole content, where it has been measured.
  std::int64_t counted_bytes_ = 0;
  std::istream stream_{this};
};

}  // namespace collscope
