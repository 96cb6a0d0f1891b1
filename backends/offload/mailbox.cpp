#include "offload/mailbox.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/text.hpp"

namespace collscope::offload {
namespace {

// In another PID namespace, the same path may be some other file.
std::string inode_of(const fs::path& path) {
  struct stat facts {};
  return stat(path.c_str(), &facts) == 0 ? fmt::format("{}:{}", facts.st_dev, facts.st_ino) : "";
}

}  // namespace

Mailbox::Mailbox(int hosts, std::uint64_t memory_bytes) : memory_bytes_(memory_bytes) {
  map(file_.emplace().descriptor(), hosts);
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&header().life, &kind);
  pthread_mutexattr_destroy(&kind);
}

Mailbox::Mailbox(int hosts, std::uint64_t memory_bytes, const std::string& name)
    : memory_bytes_(memory_bytes) {
  const std::vector<std::string> parts = support::split(name, ' ');
  if (parts.size() != 2 || inode_of(parts[0]) != parts[1]) {
    throw MachineError(
        "an agent cannot reach its host's memory through /proc; run a node's ranks in one "
        "container");
  }
  map(support::File(parts[0], O_RDWR).descriptor(), hosts);
}

Mailbox::~Mailbox() {
  munmap(start_, header_bytes_ + memory_bytes_);
}

void Mailbox::map(int descriptor, int hosts) {
  constexpr std::uint64_t largest_page = 1 << 16;
  header_bytes_ = ((sizeof(Header) + sizeof(std::uint64_t) * (2 * hosts + 1)) / largest_page + 1) *
                  largest_page;
  const std::uint64_t bytes = header_bytes_ + memory_bytes_;
  void* start =
      bytes < memory_bytes_ || (file_ && ftruncate(descriptor, static_cast<off_t>(bytes)) != 0)
          ? MAP_FAILED
          : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor, 0);
  if (start == MAP_FAILED) {
    throw MachineError(fmt::format("cannot share {} bytes with an agent: {}; see `ulimit -v`",
                                   bytes, std::strerror(errno)));
  }
  start_ = static_cast<std::byte*>(start);
}

std::string Mailbox::name() const {
  return fmt::format("{} {}", file_.value().path().string(), inode_of(file_.value().path()));
}

std::uint64_t Mailbox::post(const Link& command) {
  const std::uint64_t before = posted();
  header().ring.at(before % ring_size) = command;
  header().posted.store(before + 1, std::memory_order_release);
  return before + 1;
}

bool Mailbox::agent_lives() {
  const int state = agent_died_ ? EBUSY : pthread_mutex_trylock(&header().life);
  agent_died_ = agent_died_ || state == EOWNERDEAD;
  if (state == 0 || state == EOWNERDEAD) pthread_mutex_unlock(&header().life);
  return !agent_died_;
}

std::optional<Link> Mailbox::next() const {
  const std::uint64_t oldest = header().retired.load(std::memory_order_relaxed);
  if (header().posted.load(std::memory_order_acquire) == oldest) return std::nullopt;
  return header().ring.at(oldest % ring_size);
}

}  // namespace collscope::offload
