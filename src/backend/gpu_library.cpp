#include "backend/gpu_library.hpp"

#include <dlfcn.h>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "host/environment.hpp"
#include "measure/sampler.hpp"
#include "measure/workspace.hpp"
#include "model/algorithm_id.hpp"
#include "model/catalogue.hpp"
#include "model/nccl_names.hpp"

namespace collscope::backend {
namespace {

constexpr const char* gpu_library_file = "libcollscope-gpu.so";

bool differs_from_request(const std::string& requested, const std::string& seen) {
  const NcclChoice forced = nccl_choice_of(requested);
  const NcclChoice ran = nccl_choice_of(seen);
  const auto differs = [](const std::string& wanted, const std::string& got) {
    return !wanted.empty() && wanted != got;
  };
  const bool lacks_windows = AlgorithmId(requested).number("symmetric", 0) == 1 &&
                             ran.algorithm != "symmetric" && ran.algorithm != "copy_engine";
  return differs(forced.algorithm, ran.algorithm) || lacks_windows ||
         (!ran.protocol.empty() && differs(forced.protocol, ran.protocol)) ||
         (forced.channels > 0 && ran.channels > 0 && forced.channels != ran.channels);
}

}  // namespace

void choose_gpu_early(int local_rank) {
  void* library = dlopen(gpu_library_file, RTLD_NOW);
  if (library != nullptr)
    (*static_cast<GpuChooser*>(dlsym(library, gpu_chooser_symbol)))(local_rank);
}

std::unique_ptr<GpuLibrary> open_gpu(const GpuRequest& request) {
  void* library = dlopen(gpu_library_file, RTLD_NOW);
  if (library != nullptr) {
    return (*static_cast<GpuOpener*>(dlsym(library, gpu_opener_symbol)))(request);
  }
  const std::string_view error = dlerror();
  if (error.starts_with(gpu_library_file)) {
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
  // It must outlive the call, which may register its buffers.
  std::optional<measure::Workspace> workspace;
  std::unique_ptr<Prepared> prepared;
  std::optional<std::string> failure;
  try {
    prepared = subject->prepare(call);
    workspace.emplace(call, call.split.seat_of(team.rank(), call.ranks).rank,
                      prepared->scratch_bytes(), context.space);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  if (team.first_complaint(failure) || !workspace) return {};
  gpu.logged_choice(which);  // that of the set-up
  const Engagement engaged(*subject);
  if (measure::take_samples(team, *prepared, workspace->buffers(), 1, 1).error) return {};
  const std::string seen = gpu.logged_choice(which);
  // The channels change with every size, so they are shown only where they are in question.
  const bool shows_channels =
      nccl_choice_of(which.algorithm).channels > 0 || host::environment_variable(proving_variable);
  return {shows_channels ? seen : without_parameters(seen),
          !seen.empty() && differs_from_request(which.algorithm, seen)};
}

}  // namespace collscope::backend
