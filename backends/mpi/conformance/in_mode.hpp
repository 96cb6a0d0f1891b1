// Makes a call in the mode that is being checked, and waits for it.
#pragma once

#include <dlfcn.h>

#include <collscope/error.hpp>
#include <mpi.h>

#include "formats/rules/conformance_calls.hpp"

namespace collscope::conformance {

/// `blocking` is the collective's blocking function, whose parameters the other forms start with.
template <class... Parameters, class... Arguments>
void call_in_mode(const rules::ConformanceCall& call, int (*blocking)(Parameters...),
                  Arguments... arguments) {
  if (call.mode == Mode::blocking) return void(blocking(arguments...));
  const std::string name = mpi_function_name(call.collective, call.mode);
  // Open MPI 4 has persistent collectives as an extension. The preload library has both names.
  void* function = dlsym(RTLD_DEFAULT, ("MPIX_" + name).c_str());
  if (function == nullptr) function = dlsym(RTLD_DEFAULT, ("MPI_" + name).c_str());
  if (function == nullptr) throw MachineError("the library has no MPI_" + name);
  MPI_Request request = MPI_REQUEST_NULL;
  if (call.mode == Mode::nonblocking) {
    reinterpret_cast<int (*)(Parameters..., MPI_Request*)>(function)(arguments..., &request);
  } else {
    reinterpret_cast<int (*)(Parameters..., MPI_Info, MPI_Request*)>(function)(
        arguments..., MPI_INFO_NULL, &request);
    MPI_Start(&request);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
  if (call.mode == Mode::persistent) MPI_Request_free(&request);
}

}  // namespace collscope::conformance
