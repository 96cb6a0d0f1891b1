// The ranks talk among themselves only through nonblocking calls that no rule reaches.
#include "mpi/conformance/program.hpp"

#include <fcntl.h>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "mpi/conformance/checks.hpp"
#include "support/drain.hpp"
#include "support/exit_code.hpp"
#include "support/random.hpp"

namespace collscope::conformance {
namespace {

int largest_on_any_rank(int value) {
  MPI_Request request = MPI_REQUEST_NULL;
  std::array located{value, 0};
  MPI_Iallreduce(MPI_IN_PLACE, located.data(), 1, MPI_2INT, MPI_MAXLOC, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return located[0];
}

std::vector<rules::ConformanceCall> receive_calls(const fs::path& file, const Group& world) {
  std::optional<std::string> text = world.rank == 0 ? support::read_file(file) : "";
  if (!text) throw MachineError(fmt::format("cannot read {}", file.string()));
  const int length = largest_on_any_rank(static_cast<int>(text->size()));
  text->resize(length);
  MPI_Request request = MPI_REQUEST_NULL;
  std::vector<int> counts(world.peers);
  const std::vector<int> offsets(world.peers);
  counts[0] = length;
  MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_CHAR, text->data(), counts.data(), offsets.data(), MPI_CHAR,
                  world.comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return rules::parse_conformance_calls(*text);
}

// Closing the file makes the line visible across a network file system. No rank goes on before
// that, so a crash or a hang belongs to the first call without a line.
void report(const fs::path& file, const char* line, int rank) {
  if (rank == 0) support::File(file, O_WRONLY | O_CREAT | O_APPEND).write(line);
  largest_on_any_rank(0);
}

Group between_halves(const Group& world) {
  const int half = world.peers / 2;
  const bool is_lower = world.rank < half;
  Group group{MPI_COMM_NULL, is_lower ? world.rank : world.rank - half, is_lower ? 0 : half,
              is_lower ? half : 0, is_lower ? world.peers - half : half};
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm_split(world.comm, group.first_member, world.rank, &own);
  MPI_Intercomm_create(own, 0, world.comm, group.first_peer, 0, &group.comm);
  MPI_Comm_free(&own);
  return group;
}

Verdict verdict_of(bool is_right) {
  return is_right ? Verdict::ok : Verdict::wrong;
}

Verdict check_call(const rules::ConformanceCall& call, const Group& world, std::uint64_t seed) {
  if (call.collective == Collective::barrier) return verdict_of(check_barrier(call, world));
  Group group = call.is_between_groups ? between_halves(world) : world;
  const int width = rules::element_bytes(call, world.peers);
  const auto elements = static_cast<int>(call.bytes / width);
  Check check{call, group, elements, width, seed, group.peers};
  if (has_blocks(call.collective)) {
    const bool is_even = elements % world.peers == 0;
    check.count = is_even ? elements / world.peers : 1;
    if (!is_even) check.blocks = elements;
  }
  const Verdict verdict =
      reduces(call.collective) ? check_reduction(check) : verdict_of(check_movement(check));
  if (call.is_between_groups) MPI_Comm_free(&group.comm);
  return verdict;
}

int make_calls(const fs::path& directory) {
  Group world{MPI_COMM_WORLD};
  MPI_Comm_rank(world.comm, &world.rank);
  MPI_Comm_size(world.comm, &world.peers);
  const auto calls = receive_calls(directory / rules::conformance_calls_file, world);
  const fs::path results = directory / rules::conformance_results_file;
  report(results, "started\n", world.rank);
  // New data in each call exposes a result that is left over from an earlier one.
  std::uint64_t seed = 0;
  for (const rules::ConformanceCall& call : calls) {
    seed = support::mix(seed, 0);
    constexpr std::array lines{"ok\n", "overwrote_rest\n", "wrong\n"};
    const int worst = largest_on_any_rank(static_cast<int>(check_call(call, world, seed)));
    report(results, lines.at(worst), world.rank);
    if (static_cast<Verdict>(worst) == Verdict::wrong) return support::exit_failed;
  }
  return support::exit_done;
}

}  // namespace

int run_conformance_program(const fs::path& directory) {
  MPI_Init(nullptr, nullptr);
  int code = support::exit_stopped;
  try {
    code = make_calls(directory);
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    support::drain(stderr);
    MPI_Abort(MPI_COMM_WORLD, support::ordered_exit_offset + support::exit_stopped);
  }
  MPI_Finalize();
  return code;
}

}  // namespace collscope::conformance
