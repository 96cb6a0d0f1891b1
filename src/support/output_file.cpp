#include "support/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <ostream>
#include <random>
#include <utility>

#include <fmt/format.h>

namespace collscope::support {
namespace {

// Hands a stream's bytes to a function.
class ForwardingBuffer : public std::streambuf {
 public:
  explicit ForwardingBuffer(std::function<void(std::string_view)> take) : take_(std::move(take)) {}

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    take_({bytes, static_cast<std::size_t>(count)});
    return count;
  }
  int_type overflow(int_type character) override {
    const char byte = traits_type::to_char_type(character);
    take_({&byte, 1});
    return character;
  }

  std::function<void(std::string_view)> take_;
};

void forward_stream(const std::function<void(std::ostream&)>& write,
                    std::function<void(std::string_view)> take) {
  ForwardingBuffer buffer(std::move(take));
  std::ostream out(&buffer);
  out.exceptions(std::ios::badbit);  // Otherwise the stream would swallow the writer's exception.
  write(out);
}

// The paths /dev/stdout and /dev/fd/3 lead here.
bool is_open_descriptor(const fs::path& path) {
  std::error_code absent;
  return fs::is_symlink(path, absent) &&
         fs::equivalent(path.parent_path(), "/proc/self/fd", absent);
}

// The last link may lead to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code absent;
  for (int links = 0; fs::is_symlink(path, absent) && !is_open_descriptor(path); ++links) {
    if (links == most_links) {
      errno = ELOOP;
      fail_to_write(path);
    }
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

bool is_stream(const fs::path& target) {
  std::error_code absent;
  const fs::file_status status = fs::status(target, absent);
  return is_open_descriptor(target) || fs::is_fifo(status) || fs::is_character_file(status);
}

// A descriptor is shared rather than opened again, which would lose its position in a file.
void write_in_place(const fs::path& target, const std::function<void(std::ostream&)>& write) {
  const int descriptor = is_open_descriptor(target) ? dup(std::stoi(target.filename()))
                                                    : open(target.c_str(), O_WRONLY | O_CLOEXEC);
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(fdopen(descriptor, "w"), std::fclose);
  if (!stream) fail_to_write(target);
  forward_stream(write, [&](std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), stream.get()) != bytes.size()) {
      fail_to_write(target);
    }
  });
  if (std::fclose(stream.release()) != 0) fail_to_write(target);
}

}  // namespace

// A file system is told of every descriptor that is closed, so closing a copy is enough.
void check_close(const File& file, const fs::path& path) {
  const int copy = dup(file.descriptor());
  if (copy < 0 || close(copy) != 0) fail_to_write(path);
}

// The name is random, because process ids repeat from host to host.
DraftFile::DraftFile(fs::path path)
    : path_(std::move(path)),
      draft_(path_.parent_path() / fmt::format(".collscope-{:08x}.tmp", std::random_device{}())),
      stream_(std::fopen(draft_.c_str(), "wxe")) {
  if (stream_ == nullptr) fail_to_write(path_);
  // A file that is replaced keeps its permissions, where the file system has any.
  if (struct stat old{}; lstat(path_.c_str(), &old) == 0 && S_ISREG(old.st_mode))
    fchmod(fileno(stream_), old.st_mode & ACCESSPERMS);
}

DraftFile::~DraftFile() {
  if (stream_ != nullptr) std::fclose(stream_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void DraftFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail_to_write(path_);
}

void DraftFile::close() {
  if (stream_ == nullptr) return;
  if (std::fflush(stream_) != 0 || (fdatasync(fileno(stream_)) != 0 && errno != EINVAL) ||
      std::fclose(std::exchange(stream_, nullptr)) != 0) {
    fail_to_write(path_);
  }
}

void DraftFile::commit() {
  close();
  if (std::rename(draft_.c_str(), path_.c_str()) != 0) fail_to_write(path_);
  draft_.clear();
}

bool would_lose_data(const fs::path& file, const IsOwnOutput& is_own) {
  const fs::path target = follow_links(file);
  std::error_code reported_on_writing;
  if (is_stream(target) || !fs::exists(target, reported_on_writing)) return false;
  return !fs::is_regular_file(target) || !(fs::is_empty(target) || is_own(target));
}

void write_stream(const fs::path& file, const std::function<void(std::ostream&)>& write) {
  const fs::path target = follow_links(file);
  if (is_stream(target)) return write_in_place(target, write);
  DraftFile draft(target);
  forward_stream(write, [&](std::string_view bytes) { draft.write(bytes); });
  draft.commit();
}

void refresh_file(const fs::path& file, const std::string& start, std::string_view content) {
  const auto is_own = [&](const fs::path& it) { return read_file(it, 0, start.size()) == start; };
  if (would_lose_data(file, is_own)) {
    throw MachineError(
        fmt::format("{} was not written by collscope, and would be lost; move it away, so that it "
                    "can be made again",
                    file.string()));
  }
  write_stream(file, [&](std::ostream& out) { out << content; });
}

}  // namespace collscope::support
