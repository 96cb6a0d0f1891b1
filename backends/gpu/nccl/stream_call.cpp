#include "gpu/nccl/stream_call.hpp"

#include <cmath>

namespace collscope::gpu {

StreamCall::StreamCall(NcclCommunicator& communicator, const Call& call, StreamOptions options)
    : communicator_(communicator),
      call_(call),
      layout_(layout_of(call.problem(), communicator.rank())),
      element_bytes_(size_bytes(call.datatype)),
      options_(options) {
  communicator_.attachments.insert(this);
}

StreamCall::~StreamCall() {
  graphs_.clear();
  for (const auto& [comm, handle] : registrations_) ncclCommDeregister(comm, handle);
  communicator_.attachments.erase(this);
}

std::int64_t StreamCall::run_timed(const Buffers& buffers, int calls) {
  communicator_.get();
  if (options_.registered && registrations_.empty()) register_buffers(buffers);
  if (options_.graph && !graphs_.contains(calls)) graphs_.emplace(calls, capture(buffers, calls));
  cudaGraphExec_t graph = options_.graph ? graphs_.at(calls).get() : nullptr;
  cudaStream_t stream = device().stream();

  check_cuda(cudaEventRecord(start_.get(), stream));
  if (graph != nullptr) check_cuda(cudaGraphLaunch(graph, stream));
  for (int done = 0; graph == nullptr && done < calls; ++done) enqueue(buffers);
  check_cuda(cudaEventRecord(stop_.get(), stream));
  communicator_.wait();
  float time_ms = 0;
  check_cuda(cudaEventElapsedTime(&time_ms, start_.get(), stop_.get()));
  return std::llround(static_cast<double>(time_ms) * 1e6);
}

std::byte* StreamCall::address(const Buffers& buffers, Buffer buffer, Count offset) const {
  return buffers.start_of(buffer) + offset * element_bytes_;
}

StreamCall::Event StreamCall::make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreate(&event));
  return Event(event);
}

void StreamCall::register_buffers(const Buffers& buffers) {
  for (const auto& [buffer, bytes] :
       {std::pair{Buffer::input, layout_.input_extent * element_bytes_},
        {Buffer::output, layout_.output_extent * element_bytes_},
        {Buffer::scratch, scratch_bytes()}}) {
    if (bytes == 0) continue;
    void* handle = nullptr;
    communicator_.check(
        ncclCommRegister(communicator_.get(), buffers.start_of(buffer), bytes, &handle));
    registrations_.emplace_back(communicator_.get(), handle);
  }
}

// Thread-local, because NCCL's own threads call CUDA meanwhile.
StreamCall::Graph StreamCall::capture(const Buffers& buffers, int calls) {
  check_cuda(cudaStreamBeginCapture(device().stream(), cudaStreamCaptureModeThreadLocal));
  std::exception_ptr failure;
  try {
    for (int done = 0; done < calls; ++done) enqueue(buffers);
  } catch (const std::runtime_error&) {
    failure = std::current_exception();  // the stream must leave capture in any case
  }
  cudaGraph_t graph = nullptr;
  const cudaError_t status = cudaStreamEndCapture(device().stream(), &graph);
  const CudaHandle<cudaGraph_t, cudaGraphDestroy> owner(graph);
  cudaGetLastError();  // an abort may have ended the capture already
  if (failure) std::rethrow_exception(failure);
  check_cuda(status);
  cudaGraphExec_t executable = nullptr;
  check_cuda(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  return Graph(executable);
}

void StreamCall::detach() noexcept {
  graphs_.clear();
  registrations_.clear();
}

void OnNccl::enter() {
  communicator_.show_choice();
  try {
    communicator_.connect();
  } catch (const std::runtime_error&) {
    return;  // the block's first call reports it, where every rank is told
  }
}

}  // namespace collscope::gpu
