// What the preload library keeps for one of the application's communicators.
//
// Every rank must take the same turn in every call, or the job hangs. So each decision here rests
// on what MPI makes equal on all ranks (the communicator, the order of its collectives, and their
// operator), on the table, whose checksum the ranks have compared, or on a vote. None rests on a
// call's size, about which the ranks of an erroneous program may disagree.
#pragma once

#include "mpi/interposer/call_tally.hpp"
#include "mpi/interposer/comm_resources.hpp"
#include "mpi/interposer/uneven_arguments.hpp"

namespace collscope::interposer {

/// What all communicators of a process share.
struct Replacer {
  AppWorld& world;
  std::deque<LiveRule> rules;
  bool any_bits;
  CallTally tally;
  ResourcePool pool;
};

class CommState {
 public:
  /// Communicates nothing.
  CommState(Replacer& replacer, MPI_Comm comm);

  MPI_Comm comm() const { return comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool has_rules(Function function) const { return !rules_of(function).rules.empty(); }
  void note_lack_of_rules(Function function) const {
    const Rules& rules = rules_of(function);
    replacer_.tally.add_passed(function, rules.why_none, rules.example);
  }
  LiveRule* rule_for(Function function, Count bytes) const {
    for (LiveRule* live : rules_of(function).rules) {
      if (live->rule.covers(bytes)) return live;
    }
    return nullptr;
  }

  /// Null before the first call, and between the calls of a communicator that has to borrow.
  CommResources* resources() const { return resources_.get(); }
  /// Collective, unless there are resources. Null, with the cause noted, if the call is to pass
  /// through. A call that `rounds_off` gets them even beyond the limit, as a loan, because the
  /// library would give other bits than the same call got before.
  CommResources* acquire(Function function, bool rounds_off) {
    return resources_ ? resources_.get() : ask_pool(function, rounds_off);
  }
  void return_loan() {
    if (must_borrow_) release();
  }
  /// Sets up ahead of the first call, if there are any rules. Collective.
  void acquire_early();
  /// A nonblocking call must not wait for a set-up, so rules for such calls need an early one.
  bool has_nonblocking_rules() const { return needs_.mailbox; }
  UnevenWorkspace& uneven_workspace() { return uneven_workspace_; }

  /// Delete callbacks may still make calls, which then borrow.
  void on_free() {
    is_freed_ = must_borrow_ = true;
    release();
  }

 private:
  struct Rules {
    std::vector<LiveRule*> rules{};
    Cause why_none = Cause::other_ranks;
    Count example = 0;
  };

  const Rules& rules_of(Function function) const { return rules_[function.index()]; }
  void drop_rules(Cause cause);
  CommResources* ask_pool(Function function, bool rounds_off);
  void release();

  Replacer& replacer_;
  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 0;
  std::vector<int> members_;
  std::array<Rules, Function::count> rules_;
  ResourceNeeds needs_;
  UnevenWorkspace uneven_workspace_;
  bool must_borrow_ = false;
  bool is_freed_ = false;
  std::unique_ptr<CommResources> resources_;
};

}  // namespace collscope::interposer
