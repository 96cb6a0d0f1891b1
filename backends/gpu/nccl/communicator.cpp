#include "gpu/nccl/communicator.hpp"

#include <cstring>
#include <thread>

#include <fmt/format.h>

#include "measure/clock.hpp"
#include "support/units.hpp"

namespace collscope::gpu {
namespace {

constexpr const char* cannot_run_it = "this machine cannot run it for this datatype and op; ";

std::string describe_failure(ncclResult_t result) {
  const std::string_view detail = ncclGetLastError(nullptr);
  return fmt::format("NCCL: {}{}{}", ncclGetErrorString(result), detail.empty() ? "" : ": ",
                     detail);
}

// `maker` is the rank within each group that makes it. An empty text stands for one that could not.
ncclUniqueId share_id(measure::Team& team, Split split, Split::Seat seat, int maker) {
  ncclUniqueId id{};
  const bool has_id = seat.rank == maker && ncclGetUniqueId(&id) == ncclSuccess;
  const std::string own = has_id ? std::string(id.internal, sizeof id.internal) : "";
  bool is_complete = true;
  for (int group = 0; group < split.groups; ++group) {
    const std::string text =
        team.broadcast(own, split.world_rank(group, maker, team.size() / split.groups));
    is_complete = is_complete && !text.empty();
    if (group == seat.group) std::memcpy(id.internal, text.data(), text.size());
  }
  if (!is_complete) {
    throw std::runtime_error("NCCL finds no network to start on; set NCCL_SOCKET_IFNAME");
  }
  return id;
}

}  // namespace

NcclCommunicator::NcclCommunicator(NcclContext& context, CommunicatorKind kind)
    : context_(context),
      kind_(std::move(kind)),
      ranks_(context.request.team.size() / kind_.split.groups),
      seat_(kind_.split.seat_of(context.request.team.rank(), ranks_)) {}

// Nothing is in flight by now, and unlike ncclCommDestroy this waits for no peer.
NcclCommunicator::~NcclCommunicator() {
  abort();
}

// The communicator blocks, as in nccl-tests: otherwise every call would go through another thread.
void NcclCommunicator::connect() {
  measure::Team& team = context_.request.team;
  if (!team.any(comm_ == nullptr)) return;
  abort();
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  if (kind_.choice.channels > 0) {
    config.minCTAs = 1;
    config.maxCTAs = kind_.choice.channels;
  }
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 27, 0)
  if (needs_collnet()) config.collnetEnable = 1;
#endif
  const ncclUniqueId id = share_id(team, kind_.split, seat_, 0);
  const ncclResult_t result = ncclCommInitRankConfig(&comm_, ranks_, id, seat_.rank, &config);
  if (result != ncclSuccess) comm_ = nullptr;
  const std::optional<std::string> failure = team.first_complaint(
      result != ncclSuccess ? std::optional(describe_failure(result)) : std::nullopt);
  if (failure) {
    abort();
    if (team.any(is_refusal(result))) throw Unsupported(cannot_run_it + *failure);
    throw std::runtime_error(*failure);
  }
  if (context_.log != nullptr) usable_choices_ = parse_tuning_table(context_.log->take());
}

// NCCL leaves the network's switches unused unless it is told otherwise.
bool NcclCommunicator::needs_collnet() const {
  const std::string& algorithm = kind_.choice.algorithm;
  return algorithm.starts_with("collnet") ||
         (algorithm == "nvls" && context_.request.placement.nodes() > 1);
}

void NcclCommunicator::show_choice() {
  ChoiceVariables& variables = context_.variables;
  std::string algorithm = kind_.choice.algorithm;
  std::erase(algorithm, '_');
  if (!algorithm.empty()) variables.algorithm.set(algorithm);
  if (!kind_.choice.protocol.empty()) variables.protocol.set(kind_.choice.protocol);
  // These releases would keep the first value that they read, for all communicators.
  const bool caches_collnet =
      context_.version >= NCCL_VERSION(2, 27, 0) && context_.version < NCCL_VERSION(2, 27, 5);
  if (needs_collnet() && !caches_collnet) variables.collnet.set("1");
}

// Makes a communicator that forces nothing, only to read its table. Its ranks are in reverse order,
// so that the one that logs is rank 0 of no communicator that is timed.
UsableChoices NcclCommunicator::ask_for_allowed_choices() {
  const ncclUniqueId id = share_id(context_.request.team, kind_.split, seat_, ranks_ - 1);
  ChoiceVariables& variables = context_.variables;
  variables.algorithm.set(std::nullopt);
  variables.protocol.set(std::nullopt);
  if (context_.log != nullptr) context_.log->take();
  ncclComm_t probe = nullptr;
  const ncclResult_t result = ncclCommInitRank(&probe, ranks_, id, ranks_ - 1 - seat_.rank);
  variables.restore();
  show_choice();
  const std::string failure = result != ncclSuccess ? describe_failure(result) : "";
  // A rank that left at once could break the start of a slower one.
  context_.request.team.barrier();
  if (result != ncclSuccess) throw std::runtime_error(failure);
  ncclCommAbort(probe);
  return context_.log != nullptr ? parse_tuning_table(context_.log->take()) : UsableChoices{};
}

Refusal NcclCommunicator::refuse_unsafe_protocol(Collective collective) {
  if (kind_.choice.protocol != "ll128") return std::nullopt;
  measure::Team& team = context_.request.team;
  std::optional<std::string> failure;
  if (!context_.allowed_choices.contains(kind_.split)) {
    try {
      context_.allowed_choices[kind_.split] = ask_for_allowed_choices();
    } catch (const std::runtime_error& error) {
      failure = error.what();
    }
    if (const auto first = team.first_complaint(failure)) {
      context_.allowed_choices.erase(kind_.split);
      throw std::runtime_error(*first);
    }
  }
  UsableChoices& allowed = context_.allowed_choices.at(kind_.split);
  Refusal reason;
  if (seat_.rank == ranks_ - 1 &&
      !allowed[collective].contains({kind_.choice.algorithm, "ll128"})) {
    reason = allowed[collective].empty()
                 ? "ll128 can corrupt data, and NCCL's verdict on these links could not be read; "
                   "measure one value of `groups` at a time"
                 : "ll128 is unsafe here; NCCL does not allow it on these links, where it could "
                   "corrupt data";
  }
  return team.first_complaint(reason);
}

ncclComm_t NcclCommunicator::get() const {
  if (comm_ == nullptr) throw std::runtime_error("NCCL: the communicator was aborted");
  return comm_;
}

bool NcclCommunicator::is_refusal(ncclResult_t result) const {
  return result == ncclInvalidUsage && !kind_.choice.algorithm.empty();
}

void NcclCommunicator::check(ncclResult_t result) {
  if (result == ncclSuccess) return;
  const std::string message = describe_failure(result);
  abort();
  if (is_refusal(result)) throw Unsupported(cannot_run_it + message);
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
      std::this_thread::yield();  // NCCL's proxy thread may be waiting for this core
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
