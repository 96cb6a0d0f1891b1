#include "schedule/verify/verifier.hpp"

#include <algorithm>
#include <deque>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "schedule/lowering.hpp"
#include "schedule/verify/data_flow.hpp"
#include "schedule/verify/step_rules.hpp"

namespace collscope {
namespace {

// A transfer of a rank's current step. Sorted by channel, these are the FIFO queues.
struct Posted {
  int channel;
  int operation;
  // At the head of a channel: how many of its transfers have been matched.
  int matched = 0;
  bool done = false;
};

int channel_of(int peer, bool outgoing) {
  return 2 * peer + (outgoing ? 1 : 0);
}

struct RankState {
  std::size_t step = 0;
  Step lowered;
  std::vector<Posted> posted;
  std::size_t unmatched = 0;
  // The longest chain of message rounds that leads to this rank, before and after its current step.
  Count rounds_before = 0;
  Count rounds_after = 0;
  Count sent = 0;
  Count received = 0;
  // For a barrier: the ranks known to have entered it, before and after the step.
  std::vector<bool> heard_before;
  std::vector<bool> heard_after;

  // The oldest unmatched transfer of a channel, which is then counted as matched.
  Posted* take(int channel) {
    const auto head = std::ranges::lower_bound(posted, channel, {}, &Posted::channel);
    if (head == posted.end() || head->channel != channel) return nullptr;
    const auto next = head + head->matched;
    if (next == posted.end() || next->channel != channel) return nullptr;
    ++head->matched;
    --unmatched;
    next->done = true;
    return &*next;
  }
};

class Simulation {
 public:
  Simulation(const Problem& problem, const std::vector<Schedule>& schedules, Claims claims)
      : problem_(problem), schedules_(schedules), data_(problem, claims), ranks_(problem.ranks) {}

  Proof run() {
    Proof proof;
    try {
      for (int rank = 0; rank < problem_.ranks; ++rank) start(rank);
      while (!ready_.empty()) {
        const int rank = ready_.front();
        ready_.pop_front();
        finish_step(rank);
      }
    } catch (const Flaw& flaw) {
      proof.flaw = fmt::format("{}: {}", place(active_), flaw.what());
      return proof;
    }
    for (int rank = 0; rank < problem_.ranks && !proof.flaw; ++rank) {
      if (!is_finished(rank)) proof.flaw = explain_wait(rank);
    }
    for (int rank = 0; rank < problem_.ranks && !proof.flaw; ++rank) {
      proof.flaw = check_result(rank);
      const RankState& state = ranks_[rank];
      proof.rounds = std::max(proof.rounds, state.rounds_after);
      proof.busiest_count = std::max({proof.busiest_count, state.sent, state.received});
    }
    return proof;
  }

 private:
  bool is_finished(int rank) const { return ranks_[rank].step == schedules_[rank].steps.size(); }
  const Step& step_of(int rank) const { return schedules_[rank].steps[ranks_[rank].step]; }

  std::string place(int rank) const {
    const char* phase = step_of(rank).phase;
    return fmt::format("rank {}, step {}{}", rank, ranks_[rank].step,
                       phase == nullptr ? "" : fmt::format(" ({})", phase));
  }

  void start(int rank) {
    if (problem_.collective == Collective::barrier) {
      ranks_[rank].heard_after.resize(problem_.ranks);
      ranks_[rank].heard_after[rank] = true;
    }
    enter_step(rank);
  }

  void enter_step(int rank) {
    RankState& state = ranks_[active_ = rank];
    state.posted.clear();
    if (is_finished(rank)) return;
    check_bounds(step_of(rank), layout_of(problem_, rank), schedules_[rank].scratch_count,
                 problem_.ranks);
    state.lowered = lower(step_of(rank), schedules_[rank]);
    check_races(state.lowered);
    for (const Operation& op : state.lowered.operations) {
      if (!op.is_transfer()) break;
      if (op.reads()) data_.require_defined(rank, op.source());
      state.posted.push_back(
          {channel_of(op.peer, op.is_outgoing()), static_cast<int>(state.posted.size())});
    }
    std::ranges::sort(state.posted, {},
                      [](const Posted& p) { return std::pair(p.channel, p.operation); });
    state.unmatched = state.posted.size();
    state.rounds_before = state.rounds_after;
    state.heard_before = state.heard_after;
    if (state.posted.empty()) {
      ready_.push_back(rank);
    } else {
      ++state.rounds_after;
      match_posted(rank);
    }
  }

  void match_posted(int rank) {
    RankState& state = ranks_[rank];
    for (const Posted& own : state.posted) {
      if (own.done) continue;
      const Operation& op = state.lowered.operations[own.operation];
      const Posted* other = ranks_[op.peer].take(channel_of(rank, !op.is_outgoing()));
      if (other == nullptr) continue;
      state.take(own.channel);
      if (op.is_outgoing()) {
        deliver(rank, own.operation, op.peer, other->operation);
      } else {
        deliver(op.peer, other->operation, rank, own.operation);
      }
      if (op.peer != rank && ranks_[op.peer].unmatched == 0) ready_.push_back(op.peer);
    }
    if (state.unmatched == 0) ready_.push_back(rank);
  }

  void deliver(int sender, int send_index, int receiver, int receive_index) {
    RankState& from = ranks_[sender];
    RankState& to = ranks_[receiver];
    const Operation& send = from.lowered.operations[send_index];
    const Operation& receive = to.lowered.operations[receive_index];
    if (send.count != receive.count) {
      active_ = sender;
      throw Flaw(fmt::format("{} meets a message of another length at {}: {}", describe(send),
                             place(receiver),
                             describe(step_of(receiver).operations[receive_index])));
    }
    data_.transfer(sender, send.source(), receiver, receive.target());
    from.sent += send.count;
    to.received += send.count;
    to.rounds_after = std::max(to.rounds_after, from.rounds_before + 1);
    for (std::size_t rank = 0; rank < from.heard_before.size(); ++rank) {
      if (from.heard_before[rank]) to.heard_after[rank] = true;
    }
  }

  void finish_step(int rank) {
    RankState& state = ranks_[active_ = rank];
    for (const Operation& op : state.lowered.operations) {
      if (op.kind == Operation::Kind::reduce) data_.reduce(rank, op);
      if (op.kind == Operation::Kind::copy) data_.transfer(rank, op.source(), rank, op.target());
    }
    ++state.step;
    enter_step(rank);
  }

  // Follows the waits from a stuck rank, to a rank that has finished or round a cycle.
  std::string explain_wait(int rank) const {
    std::vector<int> chain;
    std::vector<std::string> waits;
    while (!is_finished(rank) && std::ranges::find(chain, rank) == chain.end()) {
      const Posted& posted = *std::ranges::find(ranks_[rank].posted, false, &Posted::done);
      const Operation& op = step_of(rank).operations[posted.operation];
      chain.push_back(rank);
      waits.push_back(fmt::format("{}: {}", place(rank), describe(op)));
      rank = op.peer;
    }
    if (is_finished(rank)) {
      return fmt::format("{} is unmatched: rank {} has finished", waits.back(), rank);
    }
    waits.erase(waits.begin(), waits.begin() + (std::ranges::find(chain, rank) - chain.begin()));
    const std::size_t length = waits.size();
    constexpr std::size_t most_listed = 8;
    waits.resize(std::min(length, most_listed));
    return fmt::format("deadlock in a wait cycle of {}: {}{}", length, fmt::join(waits, " -> "),
                       length > most_listed ? " -> ..." : "");
  }

  std::optional<std::string> check_result(int rank) {
    const std::vector<bool>& heard = ranks_[rank].heard_after;
    if (const auto silent = std::find(heard.begin(), heard.end(), false); silent != heard.end()) {
      return fmt::format("rank {}, after its last step: it can leave before rank {} has entered",
                         rank, silent - heard.begin());
    }
    const std::optional<DataFlow::WrongOutput> wrong = data_.check_output(rank);
    if (!wrong) return std::nullopt;
    const std::vector<Step>& steps = schedules_[rank].steps;
    const auto writer = std::find_if(steps.rbegin(), steps.rend(), [&](const Step& step) {
      return std::ranges::any_of(step.operations, [&](const Operation& op) {
        return op.writes() && op.target().overlaps(wrong->range);
      });
    });
    return fmt::format("rank {}, {}: {} {}", rank,
                       writer == steps.rend() ? "after its last step"
                                              : fmt::format("step {}", steps.rend() - writer - 1),
                       describe(wrong->range), wrong->reason);
  }

  const Problem& problem_;
  const std::vector<Schedule>& schedules_;
  DataFlow data_;
  std::vector<RankState> ranks_;
  std::deque<int> ready_;  // ranks whose transfers have all been matched
  int active_ = 0;         // the rank to blame for a Flaw
};

}  // namespace

Proof prove(const Problem& problem, const std::vector<Schedule>& schedules, Claims claims) {
  claims.keeps_rank_order = claims.keeps_rank_order || !problem.commutative;
  return Simulation(problem, schedules, claims).run();
}

}  // namespace collscope
