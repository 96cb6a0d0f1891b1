// A plain MPI program that uses collectives in the awkward ways that MPI allows, and checks them.
// It prints `PART passed` for each part that is named.
//
//   application PART...
#include <sys/resource.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <mpi.h>

namespace {

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "wrong: %s\n", what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

struct Seat {
  explicit Seat(MPI_Comm on = MPI_COMM_WORLD) : comm(on) {
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
  }
  MPI_Comm comm;
  int rank = 0;
  int size = 0;
};

int value_of(int rank, int index) {
  return 1000 * rank + index % 997;
}

int sum_over(int ranks, int index) {
  return 500 * ranks * (ranks - 1) + ranks * (index % 997);
}

// Integers that lie `stride` apart, with gaps that must keep their content.
class Strided {
 public:
  template <class Value>
  Strided(int count, int stride, Value value) : stride_(stride), cells_(count * stride + 1, gap) {
    for (int i = 0; i < count; ++i) *at(i) = value(i);
  }
  Strided(int count, int stride) : Strided(count, stride, [](int) { return -1; }) {}

  int* at(int index = 0) { return &cells_[static_cast<std::size_t>(index) * stride_]; }

  template <class Value>
  void expect(int count, Value value, const char* what) {
    for (int i = 0; i < count; ++i) require(*at(i) == value(i), what);
    for (std::size_t i = 1; i < cells_.size(); ++i) {
      require((i % stride_ == 0 && i + 1 < cells_.size()) || cells_[i] == gap, "a gap");
    }
  }

 private:
  static constexpr int gap = -77;
  int stride_;
  std::vector<int> cells_;
};

// `count` integers are `items` of `type`.
struct Shape {
  int count;
  int stride;
  int items;
  MPI_Datatype type;
};

void move_with_root(Seat seat, Shape shape, int root, bool in_place) {
  const int n = shape.count;
  const int total = n * seat.size;
  const bool is_root = seat.rank == root;
  const auto own = [&](int i) { return value_of(seat.rank, i); };
  const auto everyone = [&](int i) { return value_of(i / n, i % n); };
  // Away from the root, MPI ignores the whole vector's arguments.
  MPI_Datatype whole_type = is_root ? shape.type : MPI_DATATYPE_NULL;
  const int whole_items = is_root ? shape.items : 0;
  in_place = in_place && is_root;

  Strided data(n, shape.stride, own);
  MPI_Bcast(data.at(), shape.items, shape.type, root, seat.comm);
  data.expect(
      n, [&](int i) { return value_of(root, i); }, "bcast");

  Strided part(n, shape.stride, own);
  Strided whole(total, shape.stride,
                [&](int i) { return in_place && i / n == root ? everyone(i) : -1; });
  MPI_Gather(in_place ? MPI_IN_PLACE : part.at(), shape.items, shape.type,
             is_root ? whole.at() : nullptr, whole_items, whole_type, root, seat.comm);
  if (is_root) whole.expect(total, everyone, "gather");

  Strided back(n, shape.stride);
  MPI_Scatter(is_root ? whole.at() : nullptr, whole_items, whole_type,
              in_place ? MPI_IN_PLACE : back.at(), shape.items, shape.type, root, seat.comm);
  if (!in_place) back.expect(n, own, "scatter");
  if (is_root) whole.expect(total, everyone, "scatter's input");
}

void exchange(Seat seat, Shape shape, bool in_place) {
  const int n = shape.count;
  const int total = n * seat.size;
  const auto own = [&](int i) { return value_of(seat.rank, i); };
  Strided sent(total, 1, own);
  const void* input = in_place ? MPI_IN_PLACE : sent.at();

  Strided whole(total, shape.stride,
                [&](int i) { return in_place && i / n == seat.rank ? own(i % n) : -1; });
  MPI_Allgather(input, n, MPI_INT, whole.at(), shape.items, shape.type, seat.comm);
  whole.expect(
      total, [&](int i) { return value_of(i / n, i % n); }, "allgather");

  Strided dealt(total, shape.stride, [&](int i) { return in_place ? own(i) : -1; });
  MPI_Alltoall(input, n, MPI_INT, dealt.at(), shape.items, shape.type, seat.comm);
  dealt.expect(
      total, [&](int i) { return value_of(i / n, seat.rank * n + i % n); }, "alltoall");
}

void reduce(Seat seat, int n, int root, bool in_place) {
  const int total = n * seat.size;
  const auto own = [&](int i) { return value_of(seat.rank, i); };
  const auto sum = [&](int i) { return sum_over(seat.size, i); };
  Strided sent(total, 1, own);
  const void* input = in_place ? MPI_IN_PLACE : sent.at();

  Strided result = sent;
  MPI_Allreduce(input, result.at(), n, MPI_INT, MPI_SUM, seat.comm);
  result.expect(n, sum, "allreduce");

  result = sent;
  // MPICH 4.0 itself crashes in place at another root than 0.
  const bool is_root = seat.rank == root;
  MPI_Reduce(is_root && root == 0 ? input : sent.at(), is_root ? result.at() : nullptr, n, MPI_INT,
             MPI_MAX, root, seat.comm);
  if (is_root)
    result.expect(
        n, [&](int i) { return value_of(seat.size - 1, i); }, "reduce");

  const std::vector<int> counts(seat.size, n);
  Strided block = in_place ? sent : Strided(n, 1);
  MPI_Reduce_scatter(input, block.at(), counts.data(), MPI_INT, MPI_SUM, seat.comm);
  block.expect(
      n, [&](int i) { return sum(seat.rank * n + i); }, "reduce_scatter");
  block = in_place ? sent : Strided(n, 1);
  MPI_Reduce_scatter_block(input, block.at(), n, MPI_INT, MPI_SUM, seat.comm);
  block.expect(
      n, [&](int i) { return sum(seat.rank * n + i); }, "reduce_scatter_block");
  sent.expect(total, own, "a reduction's input");
}

void sum_ranks(MPI_Comm comm, int calls) {
  const Seat seat(comm);
  for (int call = 0; call < calls; ++call) {
    int value = value_of(seat.rank, call);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
    require(value == sum_over(seat.size, call), "a short allreduce");
  }
}

// Three ranks in turn describe the same data as integers, as one block, and with gaps.
void types() {
  const Seat seat;
  int turn = 0;
  for (const int count : {0, 1, 13, 3001, 70001}) {
    std::array<MPI_Datatype, 2> made{};
    MPI_Type_contiguous(count, MPI_INT, made.data());
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &made[1]);
    for (MPI_Datatype& type : made) MPI_Type_commit(&type);
    const std::array<Shape, 3> shapes{{{count, 1, count, MPI_INT},
                                       {count, 1, count > 0 ? 1 : 0, made[0]},
                                       {count, 2, count, made[1]}}};
    for (int round = 0; round < 6; ++round, ++turn) {
      const Shape& shape = shapes.at((seat.rank + round) % 3);
      move_with_root(seat, shape, turn / 2 % seat.size, round % 2 == 1);
      exchange(seat, shape, round % 2 == 1);
      reduce(seat, count, turn / 2 % seat.size, round % 2 == 1);
      MPI_Barrier(seat.comm);
    }
    for (MPI_Datatype& type : made) MPI_Type_free(&type);
  }
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
void keep_left(void* left, void* right, int* count, MPI_Datatype* /*type*/) {
  std::memcpy(right, left, *count * sizeof(int));
}

void ops() {
  const Seat seat;
  MPI_Op leftmost = MPI_OP_NULL;
  MPI_Op_create(keep_left, 0, &leftmost);
  std::vector<int> values(5000, seat.rank + 5);
  MPI_Allreduce(MPI_IN_PLACE, values.data(), 5000, MPI_INT, leftmost, seat.comm);
  require(values == std::vector<int>(5000, 5), "an operator that does not commute");
  MPI_Op_free(&leftmost);
  std::array pair{seat.rank == 1 ? 9 : 0, seat.rank};
  MPI_Allreduce(MPI_IN_PLACE, pair.data(), 1, MPI_2INT, MPI_MAXLOC, seat.comm);
  require(pair == std::array{9, 1}, "maxloc");
  long double wide = 0.5;
  MPI_Allreduce(MPI_IN_PLACE, &wide, 1, MPI_LONG_DOUBLE, MPI_SUM, seat.comm);
  require(wide == 0.5 * seat.size, "long double");
}

void intercommunicator() {
  const Seat world;
  const int side = world.rank % 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_split(world.comm, side, 0, &half);
  MPI_Intercomm_create(half, 0, world.comm, 1 - side, 7, &both);
  for (int call = 0; call < 40; ++call) {
    int others = 0;
    MPI_Allreduce(&side, &others, 1, MPI_INT, MPI_MAX, both);
    require(others == 1 - side, "an intercommunicator");
  }
  MPI_Comm_free(&both);
  MPI_Comm_free(&half);
}

void threads() {
  std::array<MPI_Comm, 3> comms{};
  for (MPI_Comm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  std::vector<std::thread> workers;
  workers.reserve(comms.size());
  for (MPI_Comm comm : comms) {
    workers.emplace_back([comm] {
      sum_ranks(comm, 200);
      reduce(Seat(comm), 20000, 0, false);
    });
  }
  for (std::thread& worker : workers) worker.join();
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}

long peak_kib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

// Handles come back with the ranks in another order; and more live at once than are tuned.
void churn() {
  const Seat world;
  long early_kib = 0;
  for (int i = 0; i < 3000; ++i) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(world.comm, 0, (world.rank + i) % world.size, &comm);
    sum_ranks(comm, i % 3 == 0 ? 40 : 2);
    MPI_Comm_free(&comm);
    if (i == 100) early_kib = peak_kib();
  }
  require(peak_kib() < early_kib + 8192, "memory grows with freed communicators");
  std::array<MPI_Comm, 50> alive{};
  for (MPI_Comm& comm : alive) {
    MPI_Comm_dup(world.comm, &comm);
    sum_ranks(comm, 40);
  }
}

// More kinds of call than are kept prepared, twice over.
void sizes() {
  const Seat seat;
  for (int call = 0; call < 3000; ++call) {
    const int count = 1 + call % 1500;
    std::vector<int> values(count, seat.rank == 0 ? count : 0);
    MPI_Bcast(values.data(), count, MPI_INT, 0, seat.comm);
    require(values == std::vector<int>(count, count), "one of many sizes");
  }
}

// A collective must keep other messages moving, and must not feed a wildcard receive.
void messages() {
  const Seat seat;
  std::vector<int> data(1 << 20, seat.rank);
  MPI_Datatype scattered = MPI_DATATYPE_NULL;
  MPI_Type_vector(1 << 19, 1, 2, MPI_INT, &scattered);
  MPI_Type_commit(&scattered);
  MPI_Request request = MPI_REQUEST_NULL;
  sum_ranks(seat.comm, 1);
  if (seat.rank == 0) MPI_Isend(data.data(), 1, scattered, 1, 0, seat.comm, &request);
  if (seat.rank == 1) MPI_Recv(data.data(), 1, scattered, 0, 0, seat.comm, MPI_STATUS_IGNORE);
  sum_ranks(seat.comm, 1);
  MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
  MPI_Type_free(&scattered);

  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(seat.comm, &comm);
  int got = -1;
  MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
  sum_ranks(comm, 40);
  MPI_Send(&seat.rank, 1, MPI_INT, seat.rank, 0, comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  require(got == seat.rank, "a wildcard receive");
  MPI_Comm_free(&comm);
}

bool has_the_first_ranks_bits() {
  const Seat seat;
  std::vector<float> sums(1000);
  for (int i = 0; i < 1000; ++i) sums[i] = 1.0F / static_cast<float>(3 + 7 * seat.rank + i);
  MPI_Allreduce(MPI_IN_PLACE, sums.data(), 1000, MPI_FLOAT, MPI_SUM, seat.comm);
  std::vector<float> first = sums;
  MPI_Bcast(first.data(), 1000, MPI_FLOAT, 0, seat.comm);
  return first == sums;
}

void bits() {
  require(has_the_first_ranks_bits(), "the ranks' bits differ");
}

// Does not abort: Open MPI 4.1's mpirun can deadlock when several ranks abort together.
void any_bits() {
  if (!has_the_first_ranks_bits()) std::fprintf(stderr, "the ranks' bits differ\n");
}

// Ten steps of a solver, for `collscope record`.
void solver() {
  const Seat world;
  MPI_Comm pair = MPI_COMM_NULL;
  MPI_Comm_split(world.comm, world.rank / 2, 0, &pair);
  std::vector<double> field(512);
  for (int step = 0; step < 10; ++step) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(field.data(), 100, MPI_DOUBLE, 1, world.comm, &request);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    MPI_Allreduce(MPI_IN_PLACE, field.data(), step % 2 == 0 ? 1 : 512, MPI_DOUBLE, MPI_MAX, pair);
  }
  MPI_Comm_free(&pair);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): an unknown part may end it
int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> parts{
      {"types", types},     {"ops", ops},           {"inter", intercommunicator},
      {"threads", threads}, {"churn", churn},       {"messages", messages},
      {"bits", bits},       {"any_bits", any_bits}, {"solver", solver},
      {"sizes", sizes}};
  const std::vector<std::string> names(argv + 1, argv + argc);
  int given = 0;
  MPI_Init_thread(&argc, &argv, names.at(0) == "threads" ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                  &given);
  for (const std::string& name : names) {
    parts.at(name)();
    if (Seat().rank == 0) std::printf("%s passed\n", name.c_str());
  }
  MPI_Finalize();
}
