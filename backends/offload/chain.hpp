// Chains of triggered operations: made from schedules, and stepped through.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include <collscope/agent.h>
#include <collscope/case.hpp>
#include <collscope/schedule.hpp>

namespace collscope::offload {

using Link = collscope_operation;

/// For each peer, the addresses at which its messages arrive, in order.
using Landings = std::map<int, std::vector<std::uint64_t>>;

/// A receiver signals that its memory is free, and the sender then puts and signals in turn. That
/// is a send which waits for its receive, as in the proof.
class ScheduleChain {
 public:
  ScheduleChain(const Schedule& schedule, const Call& call, int rank);

  Count scratch_bytes() const { return scratch_bytes_; }
  /// `start_of` gives each buffer's address. `swap` sends each peer its landings, and returns those
  /// of the peers that this rank sends to, for which it is given lists of the right lengths.
  std::vector<Link> link(
      const std::function<std::uint64_t(Buffer)>& start_of,
      const std::function<void(const Landings& own, Landings& theirs)>& swap) const;

 private:
  std::vector<Step> steps_;
  Call call_;
  int rank_;
  Count scratch_bytes_ = 0;
};

/// Runs one rank's chains, one after another.
class ChainRun {
 public:
  explicit ChainRun(int ranks) : bases_(2 * ranks + 1), used_(bases_) {}

  void start(std::span<const Link> chain) {
    chain_ = chain;
    admitted_ = complete_ = 0;
    bases_ = used_;
  }
  bool is_done() const { return complete_ == chain_.size(); }
  /// Reports the end of an operation that `fire` left under way.
  void complete_one() { ++complete_; }

  /// Fires what is due. `fire` says whether the operation is complete already. Returns whether any
  /// was fired.
  template <class ReadCounter, class Fire>
  bool advance(ReadCounter read_counter, Fire fire) {
    for (bool has_fired = false;; has_fired = true) {
      while (admitted_ < chain_.size() && chain_[admitted_].after <= complete_)
        waiting_.push_back(&chain_[admitted_++]);
      const auto fired = std::erase_if(waiting_, [&](const Link* link) {
        const std::uint64_t wanted = bases_[link->counter] + link->threshold;
        if (link->counter != 0 && read_counter(link->counter) < wanted) return false;
        used_[link->counter] = std::max(used_[link->counter], wanted);
        if (fire(*link)) ++complete_;
        return true;
      });
      if (fired == 0) return has_fired;
    }
  }

 private:
  std::span<const Link> chain_;
  std::size_t admitted_ = 0;
  std::size_t complete_ = 0;
  std::vector<const Link*> waiting_;
  std::vector<std::uint64_t> bases_;
  std::vector<std::uint64_t> used_;
};

/// Does a reduction or a copy, and ignores other kinds. `at` turns an address into a pointer.
void do_local_work(const Link& link, const std::function<std::byte*(std::uint64_t)>& at);

}  // namespace collscope::offload
