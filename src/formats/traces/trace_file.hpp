// A trace as a stream of UTF-8, however large it is.
#pragma once

#include <istream>
#include <string_view>

#include "formats/archives/walker.hpp"

namespace collscope::traces {

/// Reading throws InputError for a damaged archive, and beyond 8 GiB.
class TraceFile : private std::streambuf {
 public:
  TraceFile(fs::path path, archives::ReadBytes read);

  const fs::path& path() const { return path_; }
  /// Up to the first mebibyte, before any is read.
  std::string_view head() const { return block_; }
  std::istream& stream() { return stream_; }
  /// All that is unread. Throws InputError beyond 256 MiB, and calls the file `kind` there.
  std::string rest(std::string_view kind);

 private:
  int underflow() override;
  void fill_block();

  fs::path path_;
  archives::ReadBytes read_;
  std::string block_;
  std::string_view byte_order_mark_;
  std::int64_t read_bytes_ = 0;
  std::istream stream_{this};
};

}  // namespace collscope::traces
