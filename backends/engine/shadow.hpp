// What the preload library keeps for one of the application's communicators.
//
// Every rank must take the same turn in every call, or the job hangs. So each decision here rests
// on what MPI makes equal on all ranks (the communicator, the order of its collectives, their root,
// operator and bytes), on the table, whose checksum the ranks have compared, or on a vote.
#pragma once

#include "engine/live_rules.hpp"
#include "engine/operands.hpp"
#include "mpi/shared_memory.hpp"

namespace collscope {

class Shadow {
 public:
  /// Communicates nothing.
  Shadow(Replacer& replacer, MPI_Comm comm);
  ~Shadow();
  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool has_rules(Collective collective) const {
    return !rules_[static_cast<std::size_t>(collective)].empty();
  }
  LiveRule* rule_for(Collective collective, Count bytes) const {
    for (LiveRule* live : rules_[static_cast<std::size_t>(collective)]) {
      if (live->rule.covers(bytes)) return live;
    }
    return nullptr;
  }

  /// Null where the call is to pass through. Collective, since it may set the shadow up.
  Prepared* prepared_for(LiveRule& live, const Call& call);

 private:
  struct Ready {
    Call call{.ranks = 0};
    std::unique_ptr<Prepared> prepared{};
  };
  struct Means {
    Placement placement;
    std::unique_ptr<Communicator> comm;
    Neighbourhood neighbourhood{};
    bool lacks_memory = false;
    /// By a hash of the call; a newcomer takes the place.
    std::array<Ready, 64> ready{};
  };

  bool is_worth_setting_up(const Call& call);
  void set_up();
  std::unique_ptr<Prepared> prepare(const LiveRule& live, const Call& call);

  Replacer& replacer_;
  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 0;
  std::array<std::vector<LiveRule*>, all_collectives.size()> rules_;
  Count calls_ = 0;
  Count bytes_ = 0;
  std::unique_ptr<Means> means_;
};

}  // namespace collscope
