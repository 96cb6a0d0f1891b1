#include "formats/traces/trace_file.hpp"

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/text_file.hpp"

namespace collscope::traces {

TraceFile::TraceFile(fs::path path, archives::ReadBytes read)
    : path_(std::move(path)), read_(std::move(read)) {
  stream_.exceptions(std::ios::badbit);  // Otherwise getline would swallow our exceptions.
  fill_block();
  byte_order_mark_ = support::byte_order_mark_for(block_);
  block_ = support::to_utf8(std::move(block_));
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

void TraceFile::fill_block() {
  constexpr std::size_t block_bytes = 1 << 20;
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
}

int TraceFile::underflow() {
  fill_block();
  if (!byte_order_mark_.empty() && !block_.empty())
    block_ = support::to_utf8(std::string(byte_order_mark_) + block_);
  setg(block_.data(), block_.data(), block_.data() + block_.size());
  return block_.empty() ? traits_type::eof() : traits_type::to_int_type(block_[0]);
}

}  // namespace collscope::traces
