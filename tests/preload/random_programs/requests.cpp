#include "requests.hpp"

#include <algorithm>
#include <numeric>

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the requests start and end in other functions
void complete_in_any_way(Dice& dice, std::vector<MPI_Request>& requests) {
  const auto count = static_cast<int>(requests.size());
  std::vector<int> indices(count);
  std::vector<MPI_Status> statuses(count);
  int way = dice.below(9);
#ifdef MPICH
  // MPICH 4.0 and 5.0 themselves report an error from MPI_Testall on a persistent collective.
  if (way == 3) way = 2;
#endif
  for (int left = count; left > 0;) {
    MPI_Request* last = &requests[left - 1];
    int done = 1;
    if (way == 0) MPI_Wait(last, statuses.data());
    if (way == 1) MPI_Test(last, &done, MPI_STATUS_IGNORE);
    if (way == 2) MPI_Waitall(count, requests.data(), statuses.data());
    if (way == 3) MPI_Testall(count, requests.data(), &done, statuses.data());
    if (way == 4) MPI_Waitany(count, requests.data(), indices.data(), MPI_STATUS_IGNORE);
    if (way == 5) MPI_Testany(count, requests.data(), indices.data(), &done, statuses.data());
    if (way == 6) MPI_Waitsome(count, requests.data(), &done, indices.data(), statuses.data());
    if (way == 7) MPI_Testsome(count, requests.data(), &done, indices.data(), statuses.data());
    if (way == 8) {
      MPI_Request_get_status(*last, &done, MPI_STATUS_IGNORE);
      if (done != 0) MPI_Wait(last, MPI_STATUS_IGNORE);
    }
    // A request that looked inactive too early would never be reported.
    if (done == MPI_UNDEFINED || (done != 0 && indices[0] == MPI_UNDEFINED))
      MPI_Abort(MPI_COMM_WORLD, 1);
    left -= way == 2 || way == 3 ? done * left : done;
  }
}

std::string many_calls_under_way(Dice dice, MPI_Comm comm) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  const bool is_persistent = dice.one_in(3) && has_persistent_calls;
  std::vector<MPI_Request> requests(1 + dice.below(is_persistent ? 4 : 30));
  std::vector<std::vector<int>> buffers(requests.size());
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const int count = 1 + dice.below(dice.one_in(4) ? 6000 : 20);
    std::vector<int>& data = buffers[i];
    data.resize(2 * static_cast<std::size_t>(count));
    std::iota(data.begin(), data.end(), 1000 * rank + static_cast<int>(i));
    if (is_persistent) {
      PERSISTENT(Allreduce)
      (data.data(), &data[count], count, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &requests[i]);
    } else if (dice.one_in(2)) {
      MPI_Iallreduce(MPI_IN_PLACE, data.data(), count, MPI_INT, MPI_SUM, comm, &requests[i]);
    } else {
      MPI_Datatype every_other = MPI_DATATYPE_NULL;
      MPI_Type_vector(count, 1, 2, MPI_INT, &every_other);
      MPI_Type_commit(&every_other);
      MPI_Ibcast(data.data(), 1, every_other, dice.below(size), comm, &requests[i]);
      MPI_Type_free(&every_other);
    }
  }
  Dice own = dice.fork(rank);
  if (is_persistent) {
    if (own.one_in(2)) std::ranges::reverse(requests);
    MPI_Startall(static_cast<int>(requests.size()), requests.data());
  }
  if (rank == 1) MPI_Recv(nullptr, 0, MPI_INT, 0, 3, comm, MPI_STATUS_IGNORE);
  complete_in_any_way(own, requests);
  if (rank == 0 && size > 1) MPI_Send(nullptr, 0, MPI_INT, 1, 3, comm);
  std::uint64_t digest = 0;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (is_persistent) MPI_Request_free(&requests[i]);
    for (const int value : buffers[i]) digest = digest * 1000003 + value;
  }
  return std::to_string(requests.size()) + " calls under way " + std::to_string(digest);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
