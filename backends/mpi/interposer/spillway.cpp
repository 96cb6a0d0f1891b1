#include "mpi/interposer/spillway.hpp"

#include <list>
#include <map>
#include <mutex>

#include "mpi/bootstrap/handles.hpp"

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the requests end in other functions
namespace collscope::interposer {
namespace {

struct LetterInTransit {
  std::shared_ptr<SpilledLetter> letter;
  MPI_Request request = MPI_REQUEST_NULL;

  bool has_ended() {
    int flag = 0;
    mpi::check_mpi(MPI_Test(&request, &flag, MPI_STATUS_IGNORE));
    return flag != 0;
  }
};

struct Spillway {
  MPI_Comm world = MPI_COMM_NULL;
  // It guards only the next list. MPI is never called under it.
  std::mutex mutex;
  std::list<LetterInTransit> just_sent;
  std::list<LetterInTransit> leaving;
  std::list<LetterInTransit> arriving;
  std::map<std::tuple<std::uint64_t, std::uint64_t, std::int64_t>, std::shared_ptr<SpilledLetter>>
      arrived;

  void adopt_sent() {
    const std::lock_guard lock(mutex);
    leaving.splice(leaving.end(), just_sent);
  }
} spillway;

}  // namespace

void open_spillway(MPI_Comm world) {
  spillway.world = world;
}

void send_spilled(const std::shared_ptr<SpilledLetter>& letter, const std::vector<int>& members) {
  std::list<LetterInTransit> sends;
  for (const int member : members) {
    if (member == letter->head().sender) continue;
    sends.push_back({letter});
    mpi::check_mpi(MPI_Isend(&letter->head(), letter->bytes(), MPI_BYTE, member, spill_tag,
                             spillway.world, &sends.back().request));
  }
  const std::lock_guard lock(spillway.mutex);
  spillway.just_sent.splice(spillway.just_sent.end(), sends);
}

void move_spilled_letters() {
  for (;;) {
    int has_one = 0;
    int bytes = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    mpi::check_mpi(
        MPI_Improbe(MPI_ANY_SOURCE, spill_tag, spillway.world, &has_one, &message, &status));
    if (has_one == 0) break;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    spillway.arriving.push_back(
        {std::make_shared<SpilledLetter>(bytes - Count{sizeof(LetterHead)})});
    LetterInTransit& it = spillway.arriving.back();
    mpi::check_mpi(MPI_Imrecv(&it.letter->head(), bytes, MPI_BYTE, &message, &it.request));
  }
  spillway.arriving.remove_if([](LetterInTransit& it) {
    if (!it.has_ended()) return false;
    const LetterHead& head = it.letter->head();
    spillway.arrived[{head.mailbox, head.call, head.sender}] = it.letter;
    return true;
  });
  spillway.adopt_sent();
  while (!spillway.leaving.empty() && spillway.leaving.front().has_ended())
    spillway.leaving.pop_front();
}

std::shared_ptr<SpilledLetter> take_spilled(std::uint64_t mailbox, std::uint64_t call, int sender) {
  if (spillway.arrived.empty()) return nullptr;
  auto entry = spillway.arrived.extract({mailbox, call, sender});
  return entry ? std::move(entry.mapped()) : nullptr;
}

void finish_spilled_letters() {
  spillway.adopt_sent();
  for (LetterInTransit& it : spillway.leaving) MPI_Wait(&it.request, MPI_STATUS_IGNORE);
  spillway.leaving.clear();
}

}  // namespace collscope::interposer
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
