// The double of NCCL. The unique id names the file of the communicator's mailboxes.
#include <unistd.h>

#include <cstring>

#include "timing.hpp"
#include "tuning.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are NCCL's
namespace gpu_double {
namespace {

std::string last_error;
int group_depth = 0;
int group_us = 10;
std::vector<Task> grouped;
std::vector<std::span<const char>> grouped_outputs;
cudaStream_t group_stream = nullptr;

// The tasks of a group make progress together, and take the time of one.
void close_group() {
  grouped_outputs.clear();
  if (grouped.empty()) return;
  enqueue(group_stream, [tasks = std::exchange(grouped, {}), time_us = group_us,
                         proxy = ProxyThread()]() mutable {
    if (!proxy.has_run()) return false;
    std::vector<Task> left;
    for (Task& task : tasks) {
      if (!task()) left.push_back(std::move(task));
    }
    tasks = std::move(left);
    if (tasks.empty()) clock_us += time_us;
    return tasks.empty();
  });
}

ncclResult_t submit(ncclComm& comm, cudaStream_t stream, Task task, int time_us = 10) {
  if (comm.failure != ncclSuccess) violate("a communicator is used after its error");
  group_stream = comm.stream = stream;
  group_us = time_us;
  comm.has_graph_work |= is_capturing(stream);
  grouped.push_back(std::move(task));
  if (group_depth == 0) close_group();
  return ncclSuccess;
}

// The variable overrides the configuration. 2.27.3 keeps the first value that it reads.
bool wants_collnet([[maybe_unused]] const ncclConfig_t* config) {
  static const std::string first_value = setting("NCCL_COLLNET_ENABLE");
  const std::string value = nccl_version() == 22703 ? first_value : setting("NCCL_COLLNET_ENABLE");
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 27, 0)
  if (value.empty() && nccl_version() >= 22700)
    return config != nullptr && config->collnetEnable == 1;
#endif
  return value == "1";
}

ncclResult_t add_registration(ncclComm& comm, void* start, size_t bytes, bool is_window,
                              void** handle) {
  require_device_memory(start, bytes);
  if (is_window &&
      std::ranges::count(comm.registrations, start, &ncclComm::Registration::start) > 0) {
    violate("two windows have one address");
  }
  *handle = &comm.registrations.emplace_back(
      ncclComm::Registration{static_cast<char*>(start), bytes, is_window});
  return ncclSuccess;
}

ncclResult_t remove_registration(ncclComm& comm, void* handle) {
  require_device_memory(static_cast<ncclComm::Registration*>(handle)->start, 1);
  comm.registrations.remove_if([&](const auto& it) { return &it == handle; });
  return ncclSuccess;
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
  const std::span<const char> output(static_cast<const char*>(call.out), out);
  for (const std::span<const char> other : grouped_outputs) {
    if (out > 0 && output.data() < other.data() + other.size() &&
        other.data() < output.data() + out) {
      violate("two calls of a group write the same memory");
    }
  }
  grouped_outputs.push_back(output);
  if (!setting("DOUBLE_TRACE").empty() && comm.rank == 0) {
    fmt::print(stderr, "the double writes {} bytes at {}\n", out, call.out);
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
  if (call.is("AlltoAll|Gather|Scatter") && nccl_version() < 22800) {
    violate("this version has no " + call.name);
  }
  if (call.type >= 10 && ((call.op == ncclAvg && comm.ranks == 1) || nccl_version() < 22400 ||
                          setting("DOUBLE_GENERATION", "9") == "8")) {
    return ncclInvalidArgument;
  }
  check_buffers(call, comm);
  const auto protocol = choose_and_log(call, comm, is_registered(call, comm, true));
  if (!protocol) {
    last_error = "no algorithm/protocol available for function " + call.name;
    grouped_outputs.clear();
    return setting("NCCL_ALGO").empty() ? ncclInternalError : ncclInvalidUsage;
  }
  std::string fault =
      comm.rank == 1 && comm.algorithm == "TREE" && call.count > 8 ? setting("DOUBLE_FAULT") : "";
  if (protocol == "LL128" && !setting("DOUBLE_UNSAFE_LINKS").empty() && call.out_bytes(comm) > 0)
    fault = "wrong";
  return submit(comm, stream, Exchange{call, comm, fault},
                call_time_us(call, comm, is_capturing(stream)));
}

}  // namespace
}  // namespace gpu_double

using namespace gpu_double;

ncclResult_t ncclGetVersion(int* number) {
  *number = nccl_version();
  return ncclSuccess;
}
ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::strcpy(id->internal, "nccl-double-XXXXXX");
  return close(mkstemp(id->internal)) == 0 ? ncclSuccess : ncclSystemError;
}
ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t* config) {
  if (setting("DOUBLE_FAULT") == "start" && device == 3) return ncclSystemError;
  *comm = new ncclComm{{id.internal, ranks}, ranks, rank};
  ++communicators;
  if ((*comm)->algorithm.find('_') != std::string::npos) violate("NCCL_ALGO has an unknown name");
  if (config != nullptr && config->maxCTAs > 0)
    (*comm)->channels = std::min(config->maxCTAs, (*comm)->channels);
  (*comm)->has_collnet = wants_collnet(config) && !setting("DOUBLE_SWITCH").empty();
  start_tuner(**comm);
  log_tuning_table(**comm);
  return ncclSuccess;
}
ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank) {
  return ncclCommInitRankConfig(comm, ranks, id, rank, nullptr);
}
ncclResult_t ncclCommAbort(ncclComm_t comm) {
  if (live_graphs() > 0 && setting("DOUBLE_FAULT") == "hang") {
    violate("a communicator goes before its graphs");
  }
  drop_work(comm->stream);
  if (comm->stop_tuner) comm->stop_tuner();
  --communicators;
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
  return cudaMalloc(memory, bytes) == cudaSuccess ? ncclSuccess : ncclUnhandledCudaError;
}
ncclResult_t ncclMemFree(void* memory) {
  cudaFree(memory);
  return ncclSuccess;
}
ncclResult_t ncclCommRegister(ncclComm* const comm, void* start, size_t bytes, void** handle) {
  return add_registration(*comm, start, bytes, false, handle);
}
ncclResult_t ncclCommDeregister(ncclComm* const comm, void* handle) {
  return remove_registration(*comm, handle);
}
#if NCCL_VERSION_CODE < NCCL_VERSION(2, 27, 0)
using ncclWindow_t = void*;
#endif
extern "C" {
ncclResult_t ncclCommWindowRegister(ncclComm_t comm, void* start, size_t bytes,
                                    ncclWindow_t* window, int flags) {
  if (nccl_version() < 22700) violate("this version has no windows");
  const bool is_symmetric = flags == 1 && setting("NCCL_HOSTID").empty();
  return add_registration(*comm, start, bytes, is_symmetric, reinterpret_cast<void**>(window));
}
ncclResult_t ncclCommWindowDeregister(ncclComm_t comm, ncclWindow_t window) {
  return remove_registration(*comm, window);
}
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
