#include "backend/gpu_library.hpp"

#include <dlfcn.h>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "measure/sampler.hpp"
#include "measure/workspace.hpp"
#include "model/nccl_names.hpp"

namespace collscope::backend {

std::unique_ptr<GpuLibrary> open_gpu(const GpuRequest& request) {
  constexpr const char* file = "libcollscope-gpu.so";
  void* library = dlopen(file, RTLD_NOW);
  if (library != nullptr) {
    return (*static_cast<GpuOpener*>(dlsym(library, gpu_opener_symbol)))(request);
  }
  const std::string_view error = dlerror();
  if (error.starts_with(file)) {
    throw MachineError(
        "this collscope was built without CUDA and NCCL; put nvcc on PATH and NCCL's directory in "
        "NCCL_HOME, and build again");
  }
  throw MachineError(
      fmt::format("{}; load the CUDA and NCCL modules that collscope was built with", error));
}

Observation observe_nccl(const measure::FingerprintContext& context, const Case& which,
                         GpuLibrary& gpu) {
  const Call& call = which.call;
  measure::Team& team = context.team;
  const std::unique_ptr<Implementation> subject = gpu.implementation(which);
  if (subject->refuses(call) || !measure::fits_in_memory(context, call)) return {};
  const measure::Workspace workspace(call, call.split.seat_of(team.rank(), call.ranks).rank, 0,
                                     context.space);
  std::unique_ptr<Prepared> prepared;
  std::optional<std::string> failure;
  try {
    prepared = subject->prepare(call);
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  if (team.first_complaint(failure)) return {};
  gpu.logged_choice();  // that of the set-up
  const Engagement engaged(*subject);
  if (measure::take_samples(team, *prepared, workspace.buffers(), 1, 1).error) return {};
  const std::string seen = gpu.logged_choice();
  const NcclChoice forced = nccl_choice_of(which.algorithm);
  const NcclChoice ran = nccl_choice_of(seen);
  const auto differs = [](const std::string& wanted, const std::string& got) {
    return !wanted.empty() && wanted != got;
  };
  return {seen, !seen.empty() && (differs(forced.algorithm, ran.algorithm) ||
                                  differs(forced.protocol, ran.protocol))};
}

}  // namespace collscope::backend
