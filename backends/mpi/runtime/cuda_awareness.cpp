#include "mpi/runtime/cuda_awareness.hpp"

#include <dlfcn.h>

#include <fmt/format.h>

#include "host/environment.hpp"
#include "support/files.hpp"
#include "support/units.hpp"

namespace collscope::mpi {
namespace {

constexpr const char* cray_gpu_switch = "MPICH_GPU_SUPPORT_ENABLED";
constexpr const char* cray_gpu_library = "libmpi_gtl_cuda";

bool is_loaded(std::string_view library) {
  return support::read_file("/proc/self/maps").value_or("").find(library) != std::string::npos;
}

// Open MPI and MPICH from 4.1 have the first call, MPICH 4.0 the second, and the vendors a switch.
bool claims_cuda_support(LibraryFamily family) {
  if (family == LibraryFamily::craympich) return host::environment_variable(cray_gpu_switch) == "1";
  if (family == LibraryFamily::intelmpi)
    return host::environment_variable("I_MPI_OFFLOAD").value_or("0") != "0";
  if (void* query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support")) {
    return reinterpret_cast<int (*)()>(query)() != 0;
  }
  int is_supported = 0;
  constexpr int cuda = 0;
  if (void* query = dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support")) {
    reinterpret_cast<int (*)(int, int*)>(query)(cuda, &is_supported);
  }
  return is_supported != 0;
}

// Open MPI 4.1's query only says how it was built. Returns what stands in the way all the same.
std::string open_mpi_obstacle(const MpiVendor& vendor) {
  const auto is_on = [&](const char* name) {
    const std::string value = vendor.variables()->read(name).value_or("0");
    return value == "1" || value == "true";
  };
  if (is_on("opal_built_with_cuda_support") && !is_on("opal_cuda_support")) {
    return "opal_cuda_support is off; unset it";
  }
  if (vendor.uses_ucx() == true && !is_loaded("libuct_cuda")) {
    return "its UCX has no CUDA transport; load a UCX that has, or set OMPI_MCA_pml=ob1";
  }
  return "";
}

}  // namespace

// Without its GPU transport layer, Cray MPICH aborts in MPI_Init if the switch is on.
std::map<std::string, std::string> device_environment(LibraryFamily family) {
  const bool needs_switch = family == LibraryFamily::craympich && is_loaded(cray_gpu_library) &&
                            !host::environment_variable(cray_gpu_switch);
  if (!needs_switch) return {};
  return {{cray_gpu_switch, "1"}};
}

// SLURM's comes last, since the other launchers start their helpers through srun.
std::optional<int> launchers_local_rank() {
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK",
        "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID", "SLURM_LOCALID"}) {
    if (const auto value = host::environment_variable(name)) {
      return static_cast<int>(support::parse_integer(*value));
    }
  }
  return std::nullopt;
}

Refusal refuse_device_buffers(const Catalogue& catalogue, const MpiVendor& vendor) {
  std::string obstacle;
  if (catalogue.family == LibraryFamily::craympich && !is_loaded(cray_gpu_library)) {
    obstacle =
        fmt::format("{} is not linked; build collscope with a craype-accel-nvidia module loaded",
                    cray_gpu_library);
  } else if (!claims_cuda_support(catalogue.family)) {
    obstacle = catalogue.family == LibraryFamily::craympich
                   ? fmt::format("set {}=1", cray_gpu_switch)
                   : "use a build that is";
  } else if (catalogue.family == LibraryFamily::openmpi) {
    obstacle = open_mpi_obstacle(vendor);
  }
  if (obstacle.empty()) return std::nullopt;
  return fmt::format("{} is not CUDA-aware here: {}, or measure nccl/* and ref/*@nccl",
                     catalogue.library, obstacle);
}

}  // namespace collscope::mpi
