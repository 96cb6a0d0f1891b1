#include "mpi/interposer/world.hpp"

#include <algorithm>
#include <numeric>

namespace collscope::interposer {

MPI_Group AppWorld::group_of(MPI_Comm comm) {
  MPI_Group members = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &members);
  return members;
}

std::vector<int> AppWorld::members_of(MPI_Comm comm) const {
  const int size = mpi::ranks_in(comm);
  std::vector<int> own(size);
  std::iota(own.begin(), own.end(), 0);
  if (comm == MPI_COMM_WORLD) return own;
  MPI_Group theirs = group_of(comm);
  std::vector<int> members(size);
  MPI_Group_translate_ranks(theirs, size, own.data(), group, members.data());
  MPI_Group_free(&theirs);
  if (std::ranges::count(members, MPI_UNDEFINED) > 0) members.clear();
  return members;
}

}  // namespace collscope::interposer
