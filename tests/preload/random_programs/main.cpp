// Runs randomly generated, legal MPI programs, one for each seed. Each rank writes a line for every
// call to TRACE.RANK, with a digest of every buffer. A tuning must not change any line.
//
//   random_programs TRACE FIRST_SEED PROGRAMS
#include <array>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "calls.hpp"
#include "requests.hpp"

namespace {

#ifdef OPEN_MPI
constexpr bool is_open_mpi = true;
#else
constexpr bool is_open_mpi = false;
#endif

std::FILE* trace = nullptr;
bool has_threads = false;

struct Place {
  explicit Place(MPI_Comm comm) {
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
  }
  int rank = 0;
  int size = 0;
};

// Every rank takes the same steps, each on its own communicator of a slot.
class Program {
 public:
  Program(Dice dice, MPI_Comm first, bool is_main_thread)
      : dice_(dice), comms_{first}, is_main_thread_(is_main_thread) {}

  std::string run() {
    for (int steps = 4 + dice_.below(12); steps > 0; --steps) step(dice_.fork());
    while (comms_.size() > 1) free_last(dice_.fork());
    return lines_;
  }

  void calls(Dice dice, MPI_Comm comm, int count, bool must_block = false) {
    for (int call = 0; call < count; ++call) {
      const auto make = dice.one_in(6) ? inexact_sum : random_call;
      lines_ +=
          dice.one_in(4) ? uneven_call(dice.fork(), comm) : make(dice.fork(), comm, must_block);
      lines_ += "\n";
    }
  }

  /// The communicator will make calls on itself as it is freed.
  void add_callback(Dice dice, MPI_Comm comm, MPI_Comm called) {
    struct Callback {
      Program* program;
      Dice dice;
      MPI_Comm called;
    };
    const auto on_delete = [](MPI_Comm /*comm*/, int /*key*/, void* value, void* /*extra*/) {
      const auto* callback = static_cast<Callback*>(value);
      // A request would keep the communicator alive, which the libraries no longer expect.
      callback->program->calls(callback->dice, callback->called, 3, true);
      delete callback;
      return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
    MPI_Comm_set_attr(comm, key, new Callback{this, dice, called});
    MPI_Comm_free_keyval(&key);
  }

  const std::string& lines() const { return lines_; }

 private:
  void step(Dice dice) {
    MPI_Comm comm = dice.pick(comms_);
    const int choice = dice.below(100);
    if (choice < 20) return make_comm(dice, comm);
    if (choice < 28 && comms_.size() > 1) return free_last(dice);
    if (choice < 36) return beside_messages(dice, comm);
    if (choice < 40) return beside_nonblocking(dice, comm);
    if (choice < 44 && has_threads && is_main_thread_) return in_threads(dice, comm);
    if (choice == 44 && may_make_comms() && dice.one_in(6)) return on_many_comms(dice, comm);
    calls(dice, comm, choice == 45 ? 40 : 1 + dice.below(3));
  }

  // Open MPI 4.1 itself can deadlock when two threads make communicators at once.
  bool may_make_comms() const { return is_main_thread_ || !is_open_mpi; }

  void make_comm(Dice dice, MPI_Comm parent) {
    if (!may_make_comms()) return;
    const Place place(parent);
    MPI_Comm comm = MPI_COMM_NULL;
    Dice own = dice.fork(place.rank);
    const int way = dice.below(5);
    if (way == 4) {
      MPI_Comm_dup_with_info(parent, MPI_INFO_NULL, &comm);
    } else if (way == 0) {
      MPI_Comm_dup(parent, &comm);
    } else if (way == 1) {
      const int periodic = 1;
      MPI_Cart_create(parent, 1, &place.size, &periodic, 0, &comm);
    } else {
      MPI_Comm_split(parent, way == 2 ? 0 : own.below(2), own.below(9), &comm);
    }
    if (dice.one_in(3)) add_callback(dice.fork(), comm, comm);
    comms_.push_back(comm);
  }

  // With a message in flight, a library may put the deletion off until that has arrived. With
  // threads, MPICH 5.0 then runs the callbacks under a lock that their own calls need.
  void free_last(Dice dice) {
    MPI_Comm comm = comms_.back();
    comms_.pop_back();
    const Place place(comm);
    std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    int got = 0;
    if (dice.one_in(3) && (is_open_mpi || !has_threads)) {
      MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 5, comm, requests.data());
      MPI_Send(&place.rank, 1, MPI_INT, (place.rank + 1) % place.size, 5, comm);
      // The request is complete but still there, so the deletion is not put off into MPI's
      // progress.
      for (int is_complete = 0; is_complete == 0;)
        MPI_Request_get_status(requests[0], &is_complete, MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(&comm);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    lines_ += "freed after " + std::to_string(got) + "\n";
  }

  // A wildcard receive must get only the program's message. A long message must keep moving while
  // its sender is in a collective.
  void beside_messages(Dice dice, MPI_Comm comm) {
    const Place place(comm);
    // With one rank, MPICH 4.0 itself gives an alltoall's message to a wildcard receive.
    if (place.size == 1) return;
    std::vector<int> long_message(dice.below(100000), place.rank);
    MPI_Request sent = MPI_REQUEST_NULL;
    const auto length = static_cast<int>(long_message.size());
    if (place.rank == 0) MPI_Isend(long_message.data(), length, MPI_INT, 1, 1, comm, &sent);
    if (place.rank == 1)
      MPI_Recv(long_message.data(), length, MPI_INT, 0, 1, comm, MPI_STATUS_IGNORE);
    int got = -1;
    MPI_Request wildcard = MPI_REQUEST_NULL;
    MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &wildcard);
    calls(dice, comm, 2);
    MPI_Send(&length, 1, MPI_INT, place.rank, 2, comm);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
    MPI_Wait(&sent, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    MPI_Barrier(comm);
    lines_ += "wildcard got " + std::to_string(got) + "\n";
  }

  void beside_nonblocking(Dice dice, MPI_Comm comm) {
    int sum = Place(comm).rank;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm, &request);
    calls(dice, comm, 2);
    MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    lines_ += "nonblocking sum " + std::to_string(sum) + "\n";
    lines_ += many_calls_under_way(dice.fork(), comm) + "\n";
  }

  void in_threads(Dice dice, MPI_Comm parent) {
    std::array<MPI_Comm, 2> comms{};
    std::array<std::string, 2> lines;
    for (MPI_Comm& comm : comms) MPI_Comm_dup(parent, &comm);
    std::vector<std::thread> threads;
    for (std::size_t i = 0; i < comms.size(); ++i) {
      threads.emplace_back(
          [&, i, its_dice = dice.fork()] { lines[i] = Program(its_dice, comms[i], false).run(); });
    }
    for (std::thread& thread : threads) thread.join();
    for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
    lines_ += lines[0] + lines[1];
  }

  // More than the preload library keeps resources for.
  void on_many_comms(Dice dice, MPI_Comm parent) {
    std::array<MPI_Comm, 36> comms{};
    for (MPI_Comm& comm : comms) {
      MPI_Comm_dup(parent, &comm);
      lines_ += inexact_sum(dice.fork(), comm, false) + "\n";
    }
    calls(dice, comms.back(), 6);
    for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
  }

  Dice dice_;
  std::vector<MPI_Comm> comms_;
  bool is_main_thread_;
  std::string lines_;
};

void write(const std::string& heading, const std::string& lines) {
  std::fprintf(trace, "%s\n%s", heading.c_str(), lines.c_str());
  std::fflush(trace);
}

std::uint64_t first_seed = 0;

// Makes some last calls, and more from within MPI_Finalize.
void finish() {
  Dice dice(first_seed);
  Program last(dice.fork(), MPI_COMM_WORLD, true);
  last.calls(dice.fork(), MPI_COMM_WORLD, 12);
  MPI_Comm never_freed = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &never_freed);
  last.add_callback(dice.fork(), MPI_COMM_SELF, never_freed);
  last.add_callback(dice.fork(), MPI_COMM_SELF, MPI_COMM_WORLD);
  MPI_Finalize();
  write("the end", last.lines());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  first_seed = std::strtoull(argv[2], nullptr, 10);
  const std::uint64_t programs = std::strtoull(argv[3], nullptr, 10);
  Dice dice(collscope::support::mix(first_seed, programs));
  // A handler that is registered before MPI_Init runs after the destructors of all that MPI loads.
  const bool ends_in_handler = dice.one_in(2);
  if (ends_in_handler) std::atexit(finish);
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, dice.one_in(2) ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                  &level);
  has_threads = level == MPI_THREAD_MULTIPLE;
  const std::string file = argv[1] + ("." + std::to_string(Place(MPI_COMM_WORLD).rank));
  trace = std::fopen(file.c_str(), "w");
  if (trace == nullptr) return 2;
  for (std::uint64_t seed = first_seed; seed < first_seed + programs; ++seed)
    write("program " + std::to_string(seed), Program(Dice(seed), MPI_COMM_WORLD, true).run());
  if (!ends_in_handler) finish();
}
