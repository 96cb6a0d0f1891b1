// Memory that the ranks of a node share.
#pragma once

#include <cstddef>
#include <string>

#include <collscope/collective.hpp>

#include "measure/team.hpp"

namespace collscope::shm {

/// A file in /dev/shm, or in $COLLSCOPE_SHM_DIR, that has no name, so that it goes with its last
/// rank however that ends. It starts as zeros, and has a part for each rank.
class ShmRegion {
 public:
  /// Collective among `node_team`, whose ranks share a node. Each rank reserves its own part, which
  /// puts the pages near it, and finds a full file system now and not by SIGBUS later. Throws
  /// Unsupported on every rank.
  ShmRegion(measure::Team& node_team, Count part_bytes, bool keeps_file = false);
  ~ShmRegion();
  ShmRegion(const ShmRegion&) = delete;
  ShmRegion& operator=(const ShmRegion&) = delete;

  std::byte* data() const { return data_; }
  /// With `keeps_file`, for locks on it. A rank that is alone has private memory, and no file.
  int descriptor() const { return descriptor_; }

 private:
  std::byte* data_ = nullptr;
  Count bytes_;
  int descriptor_ = -1;
};

/// Equal for processes that can share such a region, where no MPI says which those are. Containers
/// may have one host name, and each its own /dev/shm.
std::uint64_t node_label();

}  // namespace collscope::shm
