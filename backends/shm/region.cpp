#include "shm/region.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include <collscope/implementation.hpp>
#include <fmt/format.h>

#include "host/environment.hpp"
#include "host/kernel_file.hpp"
#include "support/random.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::shm {
namespace {

struct Descriptor {
  Descriptor() = default;
  ~Descriptor() { reset(-1); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  // Keeps the cause of a failure.
  void reset(int opened) {
    error = opened < 0 ? errno : 0;
    if (number >= 0) close(number);
    number = opened;
  }

  int number = -1;
  int error = 0;
};

std::string shm_directory() {
  return host::environment_variable("COLLSCOPE_SHM_DIR").value_or("/dev/shm");
}

std::string identity_of(int descriptor) {
  struct stat facts {};
  return fstat(descriptor, &facts) == 0 ? fmt::format("{}:{}", facts.st_dev, facts.st_ino) : "";
}

// The others reach the first rank's file through /proc. In another PID namespace that path may be
// some other file, so it is looked at before it is opened.
bool share_unnamed(measure::Team& team, const std::string& directory, Descriptor& file) {
  if (team.rank() == 0) file.reset(open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  const std::vector<std::string> offer = support::split(
      team.broadcast(
          fmt::format("/proc/{}/fd/{} {}", getpid(), file.number, identity_of(file.number)), 0),
      ' ');
  if (team.rank() != 0) {
    Descriptor place;
    place.reset(open(offer[0].c_str(), O_PATH | O_CLOEXEC));
    if (place.number >= 0 && identity_of(place.number) == offer[1]) {
      file.reset(open(fmt::format("/proc/self/fd/{}", place.number).c_str(), O_RDWR | O_CLOEXEC));
    }
  }
  return !team.any(file.number < 0);
}

// This serves ranks in separate containers. The name lasts for one exchange, while the file is
// empty.
void share_named(measure::Team& team, const std::string& directory, Descriptor& file) {
  std::string path = directory + "/collscope-XXXXXX";
  if (team.rank() == 0) file.reset(mkostemp(path.data(), O_CLOEXEC));
  path = team.broadcast(path, 0);
  if (team.rank() != 0) file.reset(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  team.barrier();
  if (team.rank() == 0 && file.number >= 0) unlink(path.c_str());
}

}  // namespace

ShmRegion::ShmRegion(measure::Team& node_team, Count part_bytes, bool keeps_file)
    : bytes_(part_bytes * node_team.size()) {
  if (node_team.size() == 1) {
    void* own = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (own == MAP_FAILED) throw Unsupported("a rank cannot map its memory");
    data_ = static_cast<std::byte*>(own);
    return;
  }
  const std::string directory = shm_directory();
  Descriptor file;
  if (!share_unnamed(node_team, directory, file)) share_named(node_team, directory, file);
  int error = file.error;
  if (error == 0) {
    do {
      error = posix_fallocate(file.number, part_bytes * node_team.rank(), part_bytes);
    } while (error == EINTR);
  }
  const auto agree = [&] {
    const auto complaint = node_team.first_complaint(
        error == 0 ? std::nullopt : std::optional<std::string>(std::strerror(error)));
    if (!complaint) return;
    if (data_ != nullptr) munmap(data_, bytes_);
    throw Unsupported(fmt::format(
        "cannot take {} of shared memory in {}: {}; make room there, or name another tmpfs in "
        "COLLSCOPE_SHM_DIR",
        support::format_rough_size(static_cast<double>(bytes_)), directory, *complaint));
  };
  agree();
  // Mapping comes last, or the first rank to map would place every rank's pages.
  void* mapped =
      mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file.number, 0);
  error = mapped == MAP_FAILED ? errno : 0;
  if (error == 0) data_ = static_cast<std::byte*>(mapped);
  agree();
  if (keeps_file) descriptor_ = std::exchange(file.number, -1);
}

ShmRegion::~ShmRegion() {
  munmap(data_, bytes_);
  if (descriptor_ >= 0) close(descriptor_);
}

std::uint64_t node_label() {
  struct stat directory {};
  stat(shm_directory().c_str(), &directory);
  return support::hash_of(
      fmt::format("{} {} {}", host::read_kernel_file("/proc/sys/kernel/hostname"),
                  host::read_kernel_file("/proc/sys/kernel/random/boot_id"), directory.st_dev));
}

}  // namespace collscope::shm
