#include "topology/flows.hpp"

#include <algorithm>
#include <list>
#include <unordered_map>

#include <collscope/error.hpp>

namespace collscope::topology {
namespace {

// The peers in the schedules are ranks of the launch.
template <class Visit>
void for_each_schedule(const ChosenAlgorithm& chosen, const Call& call, const Placement& world,
                       Visit visit) {
  const Problem problem = call.problem();
  for (int group = 0; group < (call.split.alone ? 1 : call.split.groups); ++group) {
    const auto world_rank = [&](int rank) {
      return call.split.world_rank(group, rank, call.ranks);
    };
    const Placement placement = placement_of_group(world, call, world_rank(0));
    for (int rank = 0; rank < call.ranks; ++rank) {
      Schedule schedule =
          build_schedule(chosen.algorithm, chosen.arguments, problem, placement, rank);
      for (Step& step : schedule.steps) {
        std::erase_if(step.operations, std::not_fn(&Operation::is_transfer));
        for (Operation& op : step.operations) op.peer = world_rank(op.peer);
      }
      visit(world_rank(rank), schedule);
    }
  }
}

// Steps through the schedules of all ranks, matching each send with its receive.
class StepMatcher {
 public:
  explicit StepMatcher(int ranks) : ranks_(ranks) {}

  void add(int rank, const Schedule& schedule, Count element_bytes) {
    constexpr std::size_t most_ends = 1 << 26;
    std::vector<End>& ends = ranks_[rank].ends;
    for (const Step& step : schedule.steps) {
      for (const Operation& op : step.operations) {
        ends.push_back({op.count * element_bytes, step.phase, op.peer, op.is_outgoing(),
                        &op == &step.operations.back()});
      }
    }
    if ((ends_ += ends.size()) > most_ends) {
      throw InputError("it has over 33 million messages, the limit for steps; leave out --steps");
    }
    ready_.push_back(rank);
  }

  void run(const StepVisitor& visit) {
    while (!ready_.empty()) {
      const int rank = ready_.back();
      ready_.pop_back();
      RankState& state = ranks_[rank];
      state.step = state.latest_step + 1;
      ++state.open;  // until all of the step is posted
      for (bool more = state.next < state.ends.size(); more;) {
        const End& end = state.ends[state.next++];
        more = !end.closes_step;
        post(rank, end, visit);
      }
      close(rank);
    }
    if (!waiting_.empty()) {
      throw InputError("its schedules deadlock; `collscope verify` says where");
    }
  }

 private:
  struct End {
    Count bytes;
    const char* phase;
    int peer;
    bool sends;
    bool closes_step;
  };
  struct RankState {
    std::vector<End> ends;
    std::size_t next = 0;
    int open = 0;
    int step = 0;
    int latest_step = 0;
  };

  void post(int rank, const End& end, const StepVisitor& visit) {
    ++ranks_[rank].open;
    const int from = end.sends ? rank : end.peer;
    const int to = end.sends ? end.peer : rank;
    const Count pair = from * std::ssize(ranks_) + to;
    std::list<const End*>& queue = waiting_[pair];
    if (queue.empty() || queue.front()->sends == end.sends) return queue.push_back(&end);
    const End& sent = end.sends ? end : *queue.front();
    queue.pop_front();
    if (queue.empty()) waiting_.erase(pair);
    const int step = std::max(ranks_[from].step, ranks_[to].step);
    visit(Flow{from, to, sent.bytes}, step, sent.phase);
    for (const int side : {from, to}) {
      ranks_[side].latest_step = std::max(ranks_[side].latest_step, step);
      close(side);
    }
  }

  void close(int rank) {
    RankState& state = ranks_[rank];
    if (--state.open == 0 && state.next < state.ends.size()) ready_.push_back(rank);
  }

  std::vector<RankState> ranks_;
  std::size_t ends_ = 0;
  std::vector<int> ready_;
  std::unordered_map<Count, std::list<const End*>> waiting_;
};

}  // namespace

void for_each_message(const ChosenAlgorithm& chosen, const Call& call, const Placement& world,
                      const FlowVisitor& visit) {
  const Count element_bytes = size_bytes(call.datatype);
  for_each_schedule(chosen, call, world, [&](int rank, const Schedule& schedule) {
    for (const Step& step : schedule.steps) {
      for (const Operation& op : step.operations) {
        if (op.is_outgoing()) visit({rank, op.peer, op.count * element_bytes});
      }
    }
  });
}

void for_each_message_by_step(const ChosenAlgorithm& chosen, const Call& call,
                              const Placement& world, const StepVisitor& visit) {
  StepMatcher matcher(world.ranks());
  for_each_schedule(chosen, call, world, [&](int rank, const Schedule& schedule) {
    matcher.add(rank, schedule, size_bytes(call.datatype));
  });
  matcher.run(visit);
}

}  // namespace collscope::topology
