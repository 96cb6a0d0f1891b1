// A request that MPI's functions wait for and test, and that we complete.
#pragma once

#include "mpi/bootstrap/handles.hpp"

namespace collscope::mpi {

class GeneralizedRequest {
 public:
  GeneralizedRequest() : code_(new int(MPI_SUCCESS)) {
    check_mpi(MPI_Grequest_start(query, release, cancel, code_, &handle_));
  }

  /// Whoever waits for it frees it.
  MPI_Request handle() const { return handle_; }
  /// `code` is what that wait returns.
  void complete(int code = MPI_SUCCESS) const {
    *code_ = code;
    check_mpi(MPI_Grequest_complete(handle_));
  }

 private:
  static int query(void* code, MPI_Status* status) {
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    MPI_Status_set_cancelled(status, 0);
    MPI_Status_set_elements(status, MPI_BYTE, 0);
    return *static_cast<int*>(code);
  }
  static int release(void* code) {
    delete static_cast<int*>(code);
    return MPI_SUCCESS;
  }
  static int cancel(void* /*code*/, int /*is_complete*/) { return MPI_SUCCESS; }

  // The library owns it, through `release`.
  int* code_;
  MPI_Request handle_ = MPI_REQUEST_NULL;
};

}  // namespace collscope::mpi
