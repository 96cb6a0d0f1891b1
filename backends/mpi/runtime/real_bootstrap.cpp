#include "mpi/runtime/real_bootstrap.hpp"

#include <dlfcn.h>

#include "host/environment.hpp"
#include "mpi/vendors/read_back.hpp"

namespace collscope::mpi {
namespace {

// Open MPI and MPICH from 4.1 have the first call, MPICH 4.0 the second, and the vendors a switch.
bool is_cuda_aware(LibraryFamily family) {
  if (family == LibraryFamily::craympich)
    return host::environment_variable("MPICH_GPU_SUPPORT_ENABLED") == "1";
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

}  // namespace

std::map<std::string, std::string> RealBootstrap::variables() const {
  const MpiVendor& vendor = *library().vendor;
  std::map<std::string, std::string> values;
  if (vendor.variables() == nullptr) return values;
  for (const std::string& name : vendor.variables()->names()) {
    if (!vendor.is_worth_recording(name)) continue;
    if (const auto value = vendor.variables()->read(name)) values[name] = *value;
  }
  return values;
}

ReadBack RealBootstrap::read_back(const std::string& variable, const std::string& value) const {
  return read_from_library(*library().vendor, catalogue(), variable, value);
}

Refusal RealBootstrap::refuse_device_memory() const {
  if (is_cuda_aware(catalogue().family)) return std::nullopt;
  return catalogue().library +
         " is not CUDA-aware here; use a build that is, or nccl/* and ref/*@nccl";
}

void RealBootstrap::divide(HelperRanks::Role role, const std::vector<int>& computing,
                           const std::function<void(backend::Bootstrap&)>& work) {
  const Division division{team().communicator(), placement(), computing};
  std::unique_ptr<Helpers> helpers;
  Refusal lack;
  try {
    helpers = make_helpers(role, division);
  } catch (const Unsupported& reason) {
    lack = reason.what();
  }
  if (!division.computes()) {
    if (helpers) helpers->serve();
    return;
  }
  // After an exception the job is aborted, so nothing is freed that other ranks would have to free.
  auto* own = new RealBootstrap(*this, computing);
  own->helpers_ = helpers.get();
  own->lack_of_helpers_ = lack;
  work(*own);
  delete own;
  if (helpers) helpers->release();
}

void RealBootstrap::disturb(const Background& background) {
  if (helpers_ != nullptr) helpers_->disturb(background);
}

Helpers* RealBootstrap::helpers() const {
  if (lack_of_helpers_) throw Unsupported(*lack_of_helpers_);
  return helpers_;
}

}  // namespace collscope::mpi
