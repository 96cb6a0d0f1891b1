#include "gpu/nccl/communicator.hpp"

#include <cstdlib>
#include <cstring>

#include <fmt/format.h>

#include "measure/clock.hpp"
#include "support/units.hpp"

namespace collscope::gpu {
namespace {

std::string describe_failure(ncclResult_t result) {
  const std::string_view detail = ncclGetLastError(nullptr);
  return fmt::format("NCCL: {}{}{}", ncclGetErrorString(result), detail.empty() ? "" : ": ",
                     detail);
}

// An empty text stands for a leader that could not make one.
ncclUniqueId share_id(measure::Team& team, Split split, Split::Seat seat) {
  ncclUniqueId id{};
  const bool has_id = seat.rank == 0 && ncclGetUniqueId(&id) == ncclSuccess;
  const std::string own = has_id ? std::string(id.internal, sizeof id.internal) : "";
  bool is_complete = true;
  for (int group = 0; group < split.groups; ++group) {
    const std::string text =
        team.broadcast(own, split.world_rank(group, 0, team.size() / split.groups));
    is_complete = is_complete && !text.empty();
    if (group == seat.group) std::memcpy(id.internal, text.data(), text.size());
  }
  if (!is_complete) {
    throw std::runtime_error("NCCL finds no network to start on; set NCCL_SOCKET_IFNAME");
  }
  return id;
}

}  // namespace

NcclCommunicator::NcclCommunicator(const NcclContext& context, NcclChoice choice, Split split)
    : context_(context),
      choice_(std::move(choice)),
      split_(split),
      seat_(
          split.seat_of(context.request.team.rank(), context.request.team.size() / split.groups)) {}

// Nothing is in flight by now, and unlike ncclCommDestroy this waits for no peer.
NcclCommunicator::~NcclCommunicator() {
  abort();
}

// The communicator blocks, as in nccl-tests: otherwise every call would go through another thread.
void NcclCommunicator::connect() {
  measure::Team& team = context_.request.team;
  std::int64_t is_missing = comm_ == nullptr ? 1 : 0;
  team.max({&is_missing, 1});
  if (is_missing == 0) return;
  abort();
  const ncclUniqueId id = share_id(team, split_, seat_);
  const ncclResult_t result = ncclCommInitRank(&comm_, team.size() / split_.groups, id, seat_.rank);
  if (result != ncclSuccess) comm_ = nullptr;
  check(result);
}

void NcclCommunicator::show_choice() {
  for (auto [name, value] :
       {std::pair{"NCCL_ALGO", choice_.algorithm}, {"NCCL_PROTO", choice_.protocol}}) {
    if (value.empty()) continue;
    const char* before = std::getenv(name);
    hidden_.try_emplace(name,
                        before != nullptr ? std::optional<std::string>(before) : std::nullopt);
    std::erase(value, '_');
    setenv(name, value.c_str(), 1);
  }
}

void NcclCommunicator::hide_choice() noexcept {
  for (const auto& [name, before] : hidden_) {
    before ? setenv(name, before->c_str(), 1) : unsetenv(name);
  }
  hidden_.clear();
}

ncclComm_t NcclCommunicator::get() const {
  if (comm_ == nullptr) throw std::runtime_error("NCCL: the communicator was aborted");
  return comm_;
}

void NcclCommunicator::check(ncclResult_t result) {
  if (result == ncclSuccess) return;
  const std::string message = describe_failure(result);
  abort();
  if (result == ncclInvalidUsage && !choice_.algorithm.empty()) {
    throw Unsupported("this machine cannot run it for this datatype and op; " + message);
  }
  throw std::runtime_error(message);
}

void NcclCommunicator::wait() {
  const std::int64_t deadline_ns = context_.request.deadline_ns;
  for (const std::int64_t start_ns = measure::now_ns();;) {
    const cudaError_t state = cudaStreamQuery(context_.device.stream());
    ncclResult_t failure = ncclSuccess;
    check(ncclCommGetAsyncError(get(), &failure));
    if (state == cudaSuccess && failure == ncclSuccess) return;
    if (state == cudaErrorNotReady && failure == ncclSuccess &&
        measure::now_ns() - start_ns <= deadline_ns) {
      continue;
    }
    const std::string message = failure != ncclSuccess ? describe_failure(failure) : "";
    abort();
    if (failure != ncclSuccess) {
      throw std::runtime_error(message + "; the communicator was aborted");
    }
    if (state != cudaErrorNotReady) check_cuda(state);
    throw DeadlinePassed(
        fmt::format("no progress for {}, so the NCCL communicator was aborted; if it is only slow, "
                    "raise --timeout",
                    support::format_time(static_cast<double>(deadline_ns))));
  }
}

// NCCL waits for the graphs that hold its work to be destroyed, even one that is being captured.
void NcclCommunicator::abort() noexcept {
  if (comm_ == nullptr) return;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  cudaStreamIsCapturing(context_.device.stream(), &capture);
  if (capture != cudaStreamCaptureStatusNone) {
    cudaGraph_t unfinished = nullptr;
    if (cudaStreamEndCapture(context_.device.stream(), &unfinished) == cudaSuccess) {
      cudaGraphDestroy(unfinished);
    }
  }
  for (Attachment* attachment : attachments) attachment->detach();
  ncclCommAbort(std::exchange(comm_, nullptr));
}

}  // namespace collscope::gpu
