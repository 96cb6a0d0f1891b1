// The double of NCCL. The unique id names the file of the communicator's mailboxes.
#include <dlfcn.h>
#include <nccl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <vector>

#include <fmt/format.h>

#include "nccl_operation.hpp"
#include "support/text.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are NCCL's
namespace gpu_double {
namespace {

std::string last_error;
bool has_own_memory = false;
int group_depth = 0;
int group_us = 10;
std::vector<Task> grouped;
cudaStream_t group_stream = nullptr;

int version() {
  return std::stoi(setting("DOUBLE_NCCL", "22809"));
}

// The tasks of a group make progress together. It takes 10 us, or half with $DOUBLE_QUICK as the
// protocol.
void close_group() {
  if (grouped.empty()) return;
  enqueue(group_stream, [tasks = std::exchange(grouped, {}), time_us = group_us]() mutable {
    std::vector<Task> left;
    for (Task& task : tasks) {
      if (!task()) left.push_back(std::move(task));
    }
    tasks = std::move(left);
    if (tasks.empty()) advance_clock_us(time_us);
    return tasks.empty();
  });
}

ncclResult_t submit(ncclComm& comm, cudaStream_t stream, Task task) {
  if (comm.failure != ncclSuccess) violate("a communicator is used after its error");
  group_stream = comm.stream = stream;
  group_us = comm.protocol == setting("DOUBLE_QUICK", "none") ? 5 : 10;
  grouped.push_back(std::move(task));
  if (group_depth == 0) close_group();
  return ncclSuccess;
}

// The cheapest in the table of costs, once the tuner has changed it.
void ask_tuner(const Operation& call, const ncclComm& comm, std::string& algorithm,
               std::string& protocol) {
  const std::array<std::string, 5> calls{"Broadcast", "Reduce", "AllGather", "ReduceScatter",
                                         "AllReduce"};
  const std::array algorithms{"TREE", "RING"};
  const std::array protocols{"LL", "LL128", "SIMPLE"};
  std::array<float, std::size_t{7} * 3> costs{};
  costs.fill(-1);
  for (int i = call.is("AllReduce") ? 0 : 3; i < 6; ++i) {
    costs.at(i) = algorithm == algorithms.at(i / 3) && protocol == protocols.at(i % 3) ? 1 : 2;
  }
  int channels = 0;
  comm.tuner->choose(comm.tuner_context,
                     static_cast<int>(std::ranges::find(calls, call.name) - calls.begin()),
                     call.block_bytes() * (call.is("AllGather|ReduceScatter") ? comm.ranks : 1), 1,
                     reinterpret_cast<float**>(costs.data()), 7, 3, 0, &channels);
  const auto best =
      std::ranges::min_element(costs, {}, [](float it) { return it < 0 ? 9 : it; }) - costs.begin();
  algorithm = algorithms.at(best / 3);
  protocol = protocols.at(best % 3);
}

// It has no switch that reduces. Returns false for a choice that it cannot serve.
bool choose_and_log(const Operation& call, const ncclComm& comm) {
  if (call.is("AlltoAll|Gather|Scatter") || comm.ranks == 1) return true;
  const bool is_small = call.block_bytes() < 1024;
  std::string algorithm = comm.algorithm.empty()
                              ? (is_small && call.is("AllReduce") ? "TREE" : "RING")
                              : comm.algorithm;
  std::string protocol = comm.protocol.empty() ? (is_small ? "LL" : "SIMPLE") : comm.protocol;
  if (comm.tuner != nullptr) ask_tuner(call, comm, algorithm, protocol);
  if (algorithm != "RING" && !(algorithm == "TREE" && call.is("AllReduce"))) {
    last_error = "no algorithm/protocol available for function " + call.name;
    if (version() >= 22400) return false;
    algorithm = "RING";
  }
  if (comm.rank == 0 && setting("NCCL_DEBUG") == "INFO" &&
      setting("NCCL_DEBUG_SUBSYS") == "TUNING") {
    std::ofstream(setting("NCCL_DEBUG_FILE"), std::ios::app)
        << (version() < 22200
                ? fmt::format("host NCCL INFO 8 Bytes -> Algo {} proto {} time 1\n",
                              +(algorithm == "RING"),
                              protocol == "LL"      ? 0
                              : protocol == "LL128" ? 1
                                                    : 2)
                : fmt::format(
                      "host NCCL INFO {}: 8 Bytes -> Algo {} proto {} channel{{Lo..Hi}}={{0..1}}\n",
                      call.name, algorithm, protocol));
  }
  return true;
}

void check_buffers(const Operation& call, const ncclComm& comm) {
  const auto in = static_cast<std::ptrdiff_t>(call.in_bytes(comm));
  const auto out = static_cast<std::ptrdiff_t>(call.out_bytes(comm));
  if (in > 0) require_device_memory(call.in, in);
  if (out > 0) require_device_memory(call.out, out);
  const std::ptrdiff_t gap = static_cast<const char*>(call.out) - static_cast<const char*>(call.in);
  const auto own = static_cast<std::ptrdiff_t>(comm.rank * call.block_bytes());
  const bool is_in_place = !call.is("AlltoAll") && gap == (in > out ? own : in < out ? -own : 0);
  if (in > 0 && out > 0 && gap < in && -gap < out && !is_in_place) {
    violate("the buffers overlap, and not as NCCL's in-place form");
  }
}

// The task of a collective: each rank sends its whole input to every rank.
struct Exchange {
  Operation call;
  ncclComm& comm;
  std::string fault;
  std::string signature = call.signature();
  std::size_t in_bytes = call.in_bytes(comm);
  std::optional<long> number{};
  int posted = 0;
  std::vector<std::string> inputs{};

  bool operator()() {
    if (fault == "error") comm.failure = ncclRemoteError;
    if (fault == "error" || fault == "hang") return false;
    if (!number) number = comm.collectives++;
    while (posted < comm.ranks &&
           box(comm.rank, posted).post(*number, signature, call.in, in_bytes)) {
      ++posted;
    }
    while (std::ssize(inputs) < comm.ranks) {
      const auto message = box(static_cast<int>(inputs.size()), comm.rank).take(*number);
      if (!message) return false;
      if (!message->starts_with(signature)) violate("the ranks make different calls");
      inputs.push_back(message->substr(signature.size()));
    }
    if (posted < comm.ranks) return false;
    std::string result = result_of(call, comm, std::move(inputs));
    if (fault == "wrong") result.back() ^= 1;
    open_device_memory();
    std::memcpy(call.out, result.data(), call.out_bytes(comm));
    return true;
  }

  Mailbox& box(int from, int to) const {
    return comm.mailboxes.between(Mailboxes::collective, from, to);
  }
};

// DOUBLE_FAULT strikes rank 1 in the tree algorithm, beyond the few elements of a trial.
ncclResult_t collective(const Operation& call, ncclComm& comm, cudaStream_t stream) {
  if (call.is("AlltoAll|Gather|Scatter") && version() < 22800) {
    violate("this version has no " + call.name);
  }
  check_buffers(call, comm);
  if (!choose_and_log(call, comm)) {
    return setting("NCCL_ALGO").empty() ? ncclInternalError : ncclInvalidUsage;
  }
  const std::string fault =
      comm.rank == 1 && comm.algorithm == "TREE" && call.count > 8 ? setting("DOUBLE_FAULT") : "";
  return submit(comm, stream, Exchange{call, comm, fault});
}

}  // namespace
}  // namespace gpu_double

using namespace gpu_double;

ncclResult_t ncclGetVersion(int* number) {
  *number = version();
  return ncclSuccess;
}
ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::strcpy(id->internal, "nccl-double-XXXXXX");
  return close(mkstemp(id->internal)) == 0 ? ncclSuccess : ncclSystemError;
}
ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank) {
  *comm = new ncclComm{{id.internal, ranks}, ranks, rank};
  if ((*comm)->algorithm.find('_') != std::string::npos) violate("NCCL_ALGO has an unknown name");
  if (const std::string path = setting("NCCL_TUNER_PLUGIN"); !path.empty()) {
    (*comm)->tuner =
        static_cast<ncclComm::Tuner*>(dlsym(dlopen(path.c_str(), RTLD_NOW), "ncclTunerPlugin_v4"));
    if ((*comm)->tuner != nullptr) (*comm)->tuner->init(ranks, 1, nullptr, &(*comm)->tuner_context);
  }
  return ncclSuccess;
}
ncclResult_t ncclCommAbort(ncclComm_t comm) {
  if (live_graphs() > 0 && setting("DOUBLE_FAULT") == "hang") {
    violate("a communicator goes before its graphs");
  }
  drop_work(comm->stream);
  if (comm->tuner != nullptr) comm->tuner->destroy(comm->tuner_context);
  delete comm;
  return ncclSuccess;
}
ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* failure) {
  *failure = comm->failure;
  return ncclSuccess;
}
const char* ncclGetErrorString(ncclResult_t result) {
  return result == ncclRemoteError ? "remote process exited or there was a network error"
                                   : "invalid usage";
}
const char* ncclGetLastError(ncclComm_t /*comm*/) {
  return last_error.c_str();
}
ncclResult_t ncclMemAlloc(void** memory, size_t bytes) {
  has_own_memory = true;
  return cudaMalloc(memory, bytes) == cudaSuccess ? ncclSuccess : ncclUnhandledCudaError;
}
ncclResult_t ncclMemFree(void* memory) {
  cudaFree(memory);
  return ncclSuccess;
}
ncclResult_t ncclCommRegister(ncclComm* const /*comm*/, void* start, size_t bytes, void** handle) {
  require_device_memory(*handle = start, bytes);
  if (has_own_memory) fmt::print(stderr, "the double registers {} bytes\n", bytes);
  return ncclSuccess;
}
ncclResult_t ncclCommDeregister(ncclComm* const /*comm*/, void* handle) {
  require_device_memory(handle, 1);
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() {
  ++group_depth;
  return ncclSuccess;
}
ncclResult_t ncclGroupEnd() {
  if (--group_depth == 0) close_group();
  return ncclSuccess;
}
ncclResult_t ncclSend(const void* from, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
  const size_t bytes = count * size_bytes(datatype_of(type));
  require_device_memory(from, bytes);
  Mailbox* box = &comm->mailboxes.between(Mailboxes::point_to_point, comm->rank, peer);
  return submit(*comm, stream, [=, number = -1L, is_posted = false]() mutable {
    if (number < 0) number = comm->sends[peer]++;
    is_posted = is_posted || box->post(number, "", from, bytes);
    return box->was_taken(number);
  });
}
ncclResult_t ncclRecv(void* to, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  const size_t bytes = count * size_bytes(datatype_of(type));
  require_device_memory(to, bytes);
  Mailbox* box = &comm->mailboxes.between(Mailboxes::point_to_point, peer, comm->rank);
  return submit(*comm, stream, [=, number = -1L]() mutable {
    if (number < 0) number = comm->receives[peer]++;
    const std::optional<std::string> message = box->take(number);
    if (!message) return false;
    if (message->size() != bytes) violate("a send and its receive differ in length");
    open_device_memory();
    std::memcpy(to, message->data(), bytes);
    return true;
  });
}

ncclResult_t ncclAllReduce(const void* in, void* out, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  return collective({"AllReduce", in, out, count, type, op}, *comm, stream);
}
ncclResult_t ncclReduceScatter(const void* in, void* out, size_t count, ncclDataType_t type,
                               ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  return collective({"ReduceScatter", in, out, count, type, op}, *comm, stream);
}
ncclResult_t ncclReduce(const void* in, void* out, size_t count, ncclDataType_t type,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream) {
  return collective({"Reduce", in, out, count, type, op, root}, *comm, stream);
}
ncclResult_t ncclAllGather(const void* in, void* out, size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  return collective({"AllGather", in, out, count, type}, *comm, stream);
}
ncclResult_t ncclBroadcast(const void* in, void* out, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  return collective({"Broadcast", in, out, count, type, ncclSum, root}, *comm, stream);
}
extern "C" {
ncclResult_t ncclAlltoAll(const void* in, void* out, size_t count, ncclDataType_t type,
                          ncclComm_t comm, cudaStream_t stream) {
  return collective({"AlltoAll", in, out, count, type}, *comm, stream);
}
ncclResult_t ncclGather(const void* in, void* out, size_t count, ncclDataType_t type, int root,
                        ncclComm_t comm, cudaStream_t stream) {
  return collective({"Gather", in, out, count, type, ncclSum, root}, *comm, stream);
}
ncclResult_t ncclScatter(const void* in, void* out, size_t count, ncclDataType_t type, int root,
                         ncclComm_t comm, cudaStream_t stream) {
  return collective({"Scatter", in, out, count, type, ncclSum, root}, *comm, stream);
}
}
// NOLINTEND(readability-identifier-naming)
