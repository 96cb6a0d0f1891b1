// The messages of one communicator, in a sparse file that all its ranks map. Polling for one makes
// no system call, which matters because most polls find nothing.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <optional>
#include <string>

#include "double.hpp"

namespace gpu_double {

/// Holds one message at a time, from one rank to another. Messages are numbered from 0.
class Mailbox {
 public:
  /// Returns false while an earlier message is still to be taken.
  bool post(long number, const std::string& header, const void* data, std::size_t bytes) {
    if (taken_ != number) return false;
    bytes_ = header.size() + bytes;
    if (bytes_ > sizeof content_) violate("a message is too long for the double");
    open_device_memory();
    header.copy(content_, header.size());
    if (bytes > 0) std::memcpy(content_ + header.size(), data, bytes);
    posted_ = number + 1;
    return true;
  }

  std::optional<std::string> take(long number) {
    if (posted_ != number + 1) return std::nullopt;
    std::string message(content_, bytes_);
    taken_ = number + 1;
    return message;
  }

  bool was_taken(long number) const { return taken_ > number; }

 private:
  // The file starts as zeros, and no constructor runs.
  std::atomic<long> posted_;
  std::atomic<long> taken_;
  std::size_t bytes_;
  char content_[std::size_t{64} << 20];
};

class Mailboxes {
 public:
  enum Kind { collective, point_to_point, kinds };

  Mailboxes(const char* path, int ranks)
      : ranks_(ranks), bytes_(sizeof(Mailbox) * kinds * ranks * ranks) {
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0 || ftruncate(file, static_cast<off_t>(bytes_)) != 0) {
      violate("the unique id is not one of ncclGetUniqueId");
    }
    void* mapped = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (mapped == MAP_FAILED) violate("the mailboxes cannot be mapped");
    // Reading ahead would fill megabytes of the file for each mailbox that is touched.
    madvise(mapped, bytes_, MADV_RANDOM);
    boxes_ = static_cast<Mailbox*>(mapped);
  }
  Mailboxes(const Mailboxes&) = delete;
  Mailboxes& operator=(const Mailboxes&) = delete;
  ~Mailboxes() { munmap(boxes_, bytes_); }

  Mailbox& between(Kind kind, int from, int to) {
    if (from < 0 || from >= ranks_ || to < 0 || to >= ranks_) violate("a peer does not exist");
    return boxes_[(kind * ranks_ + from) * ranks_ + to];
  }

 private:
  int ranks_;
  std::size_t bytes_;
  Mailbox* boxes_;
};

}  // namespace gpu_double
