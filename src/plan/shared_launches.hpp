// Some libraries take one algorithm for each collective from their environment. The algorithms of
// different collectives can then share a launch.
#pragma once

#include "model/catalogue.hpp"

namespace collscope::plan {

class SharedLaunches {
 public:
  /// Puts an algorithm into the first launch that it fits, unless it has one.
  void add(const Catalogue::Entry& entry, Mode mode);
  /// Once all are added: the variables of the launch that has this algorithm.
  std::vector<std::string> environment_of(const Catalogue::Entry& entry, Mode mode) const;

 private:
  using Member = std::pair<const Catalogue::Entry*, Mode>;

  std::vector<std::vector<Member>> launches_;
  std::map<Member, std::size_t> launch_of_;
};

}  // namespace collscope::plan
