// Watches what the GPU library asks of the C library, through the linker's --wrap, and stands in
// for NVML.
#include <cstring>

#include "double.hpp"

using namespace gpu_double;

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): the linker's and NVML's
extern "C" {
int __real_sched_yield();
int __real_setenv(const char* name, const char* value, int replaces);
int __real_unsetenv(const char* name);
// The name is that of std::chrono::steady_clock::now.
long __real__ZNSt6chrono3_V212steady_clock3nowEv();

// With DOUBLE_HOST_CLOCK, the host's clock follows the double's, and on GPU n it runs n + 1 times
// as fast.
long __wrap__ZNSt6chrono3_V212steady_clock3nowEv() {
  if (setting("DOUBLE_HOST_CLOCK").empty()) return __real__ZNSt6chrono3_V212steady_clock3nowEv();
  return 1000 * clock_us * (device + 1);
}
int __wrap_sched_yield() {
  ++yields;
  return __real_sched_yield();
}
int __wrap_setenv(const char* name, const char* value, int replaces) {
  if (communicators > 0) violate("setenv moves the environment under NCCL's threads");
  return __real_setenv(name, value, replaces);
}
int __wrap_unsetenv(const char* name) {
  if (communicators > 0) violate("unsetenv moves the environment under NCCL's threads");
  return __real_unsetenv(name);
}

int nvmlInit_v2() {
  return 0;
}
// With DOUBLE_CGROUP, a process is denied the GPUs that CUDA does not show it, as under SLURM.
int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** /*handle*/) {
  constexpr int not_found = 6;
  const char number = address[std::strlen("ffff:0")];
  const bool is_hidden = setting("CUDA_VISIBLE_DEVICES").find(number) == std::string::npos;
  return is_hidden && !setting("DOUBLE_CGROUP").empty() ? not_found : 0;
}
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
