// `ref/*` and `msccl/*`, over the point-to-point messages of the runner's library.
#include "backend/backend.hpp"

#include "executor/device_ops.hpp"
#include "formats/exchange/algorithm_files.hpp"

namespace collscope::schedules {
namespace {

class ScheduleRun final : public Implementation {
 public:
  /// `device` is null for host memory.
  ScheduleRun(backend::Bootstrap& bootstrap, const Case& which, measure::Device* device)
      : bootstrap_(bootstrap),
        chosen_(exchange::choose_algorithm(which)),
        pace_(executor::pace_of(which.algorithm)),
        device_(device) {}

  Refusal refuses(const Call& call) const override {
    if (pace_ == executor::Pace::overlapped && device_ != nullptr)
      return "@overlap takes host memory";
    if (call.op == Op::avg && device_ == nullptr)
      return "MPI has no avg; it is for nccl/*, and ref/* in device memory";
    return chosen_.refuses(call);
  }

  std::unique_ptr<Prepared> prepare(const Call& call) override {
    const executor::Peers& peers = bootstrap_.peers(call.split);
    const Schedule schedule = chosen_.build(call, bootstrap_.placement(), bootstrap_.team().rank());
    if (device_ == nullptr)
      return executor::prepare_schedule(schedule, call, peers, {pace_}, bootstrap_.host_ops(call));
    return executor::prepare_schedule(
        schedule, call, peers, {.stream = executor::StreamUse::local_ops},
        std::make_unique<executor::DeviceOps>(*device_, call, peers.rank()));
  }

  bool runs_as_named() const override { return true; }

 private:
  backend::Bootstrap& bootstrap_;
  ChosenAlgorithm chosen_;
  executor::Pace pace_;
  measure::Device* device_;
};

class ScheduleBackend final : public backend::Backend {
 public:
  ScheduleBackend(backend::Bootstrap& bootstrap, backend::GpuLibrary* gpu)
      : bootstrap_(bootstrap), gpu_(gpu) {}

  std::unique_ptr<Implementation> implementation(const Case& which) override {
    if (which.call.memory == Memory::host)
      return std::make_unique<ScheduleRun>(bootstrap_, which, nullptr);
    if (const Refusal reason = bootstrap_.refuse_device_memory()) throw Unsupported(*reason);
    return std::make_unique<ScheduleRun>(bootstrap_, which, &gpu_->device());
  }

 private:
  backend::Bootstrap& bootstrap_;
  backend::GpuLibrary* gpu_;
};

const backend::BackendRegistration registration("schedules", nullptr,
                                                backend::open_backend<ScheduleBackend>);

}  // namespace
}  // namespace collscope::schedules
