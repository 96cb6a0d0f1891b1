#include "engine/world.hpp"

#include <algorithm>
#include <cstdio>
#include <numeric>

namespace collscope {

std::vector<int> AppWorld::members_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  std::vector<int> own(size);
  std::iota(own.begin(), own.end(), 0);
  if (comm == MPI_COMM_WORLD) return own;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group everyone = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &group);
  MPI_Comm_group(MPI_COMM_WORLD, &everyone);
  std::vector<int> members(size);
  MPI_Group_translate_ranks(group, size, own.data(), everyone, members.data());
  MPI_Group_free(&group);
  MPI_Group_free(&everyone);
  if (std::ranges::count(members, MPI_UNDEFINED) > 0) members.clear();
  return members;
}

void tell_user(const std::string& text) {
  std::fputs(("collscope: " + text + "\n").c_str(), stderr);
}

}  // namespace collscope
