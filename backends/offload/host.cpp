#include "offload/host.hpp"

#include <sched.h>

namespace collscope::offload {

int Host::post(std::uint8_t kind, int rank, std::uint64_t to, std::uint64_t from,
               std::uint64_t bytes, std::uint64_t* ticket) {
  if (mailbox.posted() >= Mailbox::ring_size &&
      wait(mailbox.posted() - Mailbox::ring_size + 1) == COLLSCOPE_AGENT_DEAD) {
    return COLLSCOPE_AGENT_DEAD;
  }
  const std::uint64_t number = mailbox.post({kind, 0, 0, rank, to, from, 0, bytes, 0, 0, 0, 0});
  if (ticket != nullptr) *ticket = number;
  return COLLSCOPE_AGENT_OK;
}

int Host::test(std::uint64_t ticket) {
  if (ticket > mailbox.posted()) return COLLSCOPE_AGENT_INVALID;
  if (mailbox.retired() >= ticket)
    return mailbox.has_failed() ? COLLSCOPE_AGENT_INVALID : COLLSCOPE_AGENT_OK;
  return mailbox.agent_lives() ? COLLSCOPE_AGENT_PENDING : COLLSCOPE_AGENT_DEAD;
}

int Host::wait(std::uint64_t ticket) {
  int code = COLLSCOPE_AGENT_OK;
  for (unsigned idle = 0; (code = test(ticket)) == COLLSCOPE_AGENT_PENDING; ++idle)
    pause_after(idle);
  return code;
}

void pause_after(unsigned idle) {
  constexpr unsigned most_spins = 256;
  if (idle > most_spins) sched_yield();
}

}  // namespace collscope::offload
