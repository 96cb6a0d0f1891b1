#include <algorithm>
#include <numeric>

#include "mpi/onesided/helpers.hpp"

namespace collscope::mpi {

std::vector<int> Division::all() const {
  std::vector<int> ranks(placement.ranks());
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

std::vector<int> Division::further() const {
  std::vector<int> ranks;
  std::ranges::set_difference(all(), computing, std::back_inserter(ranks));
  return ranks;
}

bool Division::computes() const {
  return std::ranges::binary_search(computing, everyone.rank());
}

}  // namespace collscope::mpi
