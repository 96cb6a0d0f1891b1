#pragma once

#include <collscope/collective.hpp>

namespace collscope {

/// What one rank of a launch sends to another.
struct Flow {
  int from = 0;
  int to = 0;
  Count bytes = 0;
  Count messages = 1;

  bool operator==(const Flow&) const = default;
};

}  // namespace collscope
