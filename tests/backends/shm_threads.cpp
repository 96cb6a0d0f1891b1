// The stress of shm_stress.hpp with threads for ranks, so that ThreadSanitizer can follow it.
//
//   shm_threads CALLS RANKS
#include <atomic>
#include <barrier>
#include <thread>

#include "backends/shm_stress.hpp"
#include "support/random.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

struct MeetingPoint {
  explicit MeetingPoint(int ranks) : barrier(ranks), values(ranks) {}

  std::barrier<> barrier;
  std::vector<std::vector<std::int64_t>> values;
  std::string text;
};

// Only what setting a node up needs.
class ThreadTeam final : public measure::Team {
 public:
  ThreadTeam(MeetingPoint& point, int rank) : point_(point), rank_(rank) {}

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(point_.values.size()); }
  void barrier() override { point_.barrier.arrive_and_wait(); }
  void max(std::span<std::int64_t> values) override {
    point_.values[rank_].assign(values.begin(), values.end());
    barrier();
    for (const std::vector<std::int64_t>& theirs : point_.values) {
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::max(values[i], theirs[i]);
    }
    barrier();
  }
  std::string broadcast(std::string text, int root) override {
    if (rank_ == root) point_.text = text;
    barrier();
    text = point_.text;
    barrier();
    return text;
  }
  std::vector<std::string> gather(const std::string& /*text*/) override { std::abort(); }
  void send(std::span<const std::int64_t> /*values*/, int /*to*/) override { std::abort(); }
  void receive(std::span<std::int64_t> /*values*/, int /*from*/) override { std::abort(); }

 private:
  MeetingPoint& point_;
  int rank_;
};

// Calls on which one rank now and then differs or abstains. Those must fail on all the others, and
// leave nothing behind that spoils the next.
bool votes_are_right(shm::Node& node, std::int64_t calls) {
  for (std::int64_t number = 0; number < calls; ++number) {
    const auto pick = [&](int salt, int bound) {
      return static_cast<int>(support::below(support::mix(support::mix(0, number), salt), bound));
    };
    const bool is_unanimous = pick(0, 3) > 0;
    const bool dissents = !is_unanimous && pick(1, node.size()) == node.rank();
    if (dissents && pick(2, 2) == 0) {
      node.abstain();
      continue;
    }
    const Call call{.collective = pick(3, 2) == 0 ? Collective::bcast : Collective::allreduce,
                    .ranks = node.size(),
                    .datatype = Datatype::int64,
                    .op = Op::max,
                    .count = (1 << pick(4, 15)) + (dissents ? 1 : 0)};
    const ShmChoice choice = shm_choice_of(pick(5, 2) == 0 ? "shm/flat" : "shm/tree");
    std::vector<std::int64_t> in(call.count, number - node.rank());
    std::vector<std::int64_t> out = in;
    bool has_run = true;
    try {
      node.propose(call.count);
      shm::prepare_on_node(node, call.problem(), call.datatype, call.op, choice)
          ->run(
              {reinterpret_cast<std::byte*>(in.data()), reinterpret_cast<std::byte*>(out.data())});
      node.settle_vote();
    } catch (const shm::CallsDiffer&) {
      has_run = false;
    }
    const std::int64_t expected = has_run ? number : in[0];
    if (has_run != is_unanimous || std::ranges::count(out, expected) != call.count) return false;
  }
  return true;
}

int stress_threads(std::int64_t calls, int ranks) {
  MeetingPoint point(ranks);
  const measure::GuardedBuffer memory(shm::Node::outbox_bytes * ranks, host_memory());
  std::atomic<bool> has_fault = false;
  const auto act = [&](int rank) {
    ThreadTeam team(point, rank);
    shm::Node node(team, memory.data());
    ShmStress stress(rank, ranks, false, [&](const Case& which) {
      const Call& call = which.call;
      const ShmChoice choice = shm_choice_of(which.algorithm);
      // Emulators lack cross-memory attach.
      if (choice.form == ShmForm::single_copy && node.cross_memory().refusal())
        return std::unique_ptr<Prepared>();
      return shm::prepare_on_node(node, call.problem(), call.datatype, call.op, choice);
    });
    if (const auto fault = stress.run(calls)) {
      fmt::print("{}\n", *fault);
      has_fault = true;
    }
    if (!votes_are_right(node, calls / 8)) {
      fmt::print("a vote on rank {} went wrong\n", rank);
      std::_Exit(1);
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) threads.emplace_back(act, rank);
  for (std::thread& thread : threads) thread.join();
  return has_fault ? 1 : 0;
}

}  // namespace
}  // namespace collscope

int main(int argc, char** argv) {
  using collscope::support::parse_integer;
  if (argc != 3) return 2;
  return collscope::stress_threads(collscope::support::parse_integer(argv[1]),
                                   static_cast<int>(collscope::support::parse_integer(argv[2])));
}
