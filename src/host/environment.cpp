#include "host/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "support/text.hpp"

namespace collscope::host {
namespace {

// Not all of OMPI_MCA_* and SLURM_*: launchers put job keys, addresses and JWTs there.
constexpr std::array allowed{"OMPI_MCA_coll*",
                             "OMPI_MCA_pml*",
                             "OMPI_MCA_btl*",
                             "OMPI_MCA_mtl*",
                             "OMPI_MCA_smsc*",
                             "OMPI_MCA_op",
                             "OMPI_MCA_op_*",
                             "OMPI_MCA_mpi_*",
                             "OMPI_MCA_hwloc_*",
                             "OMPI_MCA_rmaps_*",
                             "MPIR_CVAR_*",
                             "MPICH_*",
                             "I_MPI_*",
                             "MVP_*",
                             "UCX_*",
                             "UCC_*",
                             "HCOLL_*",
                             "FI_*",
                             "PSM2_*",
                             "NCCL_*",
                             "GLOO_*",
                             "OMP_NUM_THREADS",
                             "OMP_PLACES",
                             "OMP_PROC_BIND",
                             "CUDA_VISIBLE_DEVICES",
                             "LD_PRELOAD",
                             "LD_LIBRARY_PATH",
                             "LOADEDMODULES",
                             "SLURM_JOB_ID",
                             "SLURM_JOB_NODELIST",
                             "SLURM_JOB_NUM_NODES",
                             "SLURM_JOB_PARTITION",
                             "SLURM_CLUSTER_NAME"};

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

bool looks_secret(const std::string& name) {
  constexpr std::array words{"token", "secret", "passw", "key", "auth", "cred", "cookie", "jwt"};
  const std::string lower = support::to_lower(name);
  return std::ranges::any_of(
      words, [&](const char* word) { return lower.find(word) != std::string::npos; });
}

std::map<std::string, std::string> whole_environment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    if (equals != std::string_view::npos) {
      variables[std::string(text.substr(0, equals))] = text.substr(equals + 1);
    }
  }
  return variables;
}

bool is_recordable(const std::string& name) {
  const auto matches = [&](const char* pattern) { return support::glob_matches(pattern, name); };
  return std::ranges::any_of(allowed, matches) && !looks_secret(name);
}

std::map<std::string, std::string> recordable_environment() {
  std::map<std::string, std::string> variables = whole_environment();
  std::erase_if(variables, [](const auto& variable) { return !is_recordable(variable.first); });
  return variables;
}

}  // namespace collscope::host
