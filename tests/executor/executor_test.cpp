#include "executor/executor.hpp"

#include <deque>
#include <map>

#include "measure/workspace.hpp"
#include "schedule/registry.hpp"
#include "support.hpp"

namespace collscope::executor {
namespace {

enum class LinkFault { none, drop, corrupt };

// Holds the messages between ranks that take turns in one thread. A fault hits the first message.
struct MemoryNetwork {
  std::map<std::pair<int, int>, std::deque<std::vector<std::byte>>> queues{};
  LinkFault fault = LinkFault::none;
  Count longest_bytes = 0;
};

class MemoryTransport final : public Transport {
 public:
  MemoryTransport(MemoryNetwork& network, int rank) : network_(network), rank_(rank) {}

  void start_send(const TransportMessage& message, const std::byte* from) override {
    std::vector<std::byte> data(from, from + message.bytes);
    network_.longest_bytes = std::max(network_.longest_bytes, message.bytes);
    const LinkFault fault = std::exchange(network_.fault, LinkFault::none);
    if (fault == LinkFault::corrupt) data.back() ^= std::byte{0x40};
    if (fault != LinkFault::drop) network_.queues[{rank_, message.peer}].push_back(data);
  }
  void start_receive(const TransportMessage& message, std::byte* to) override {
    receives_[message.number] = {message, to};
  }
  void wait(int first, int count) override {
    if (!test(first, count)) throw std::runtime_error("it would block");
  }
  bool test(int first, int count) override {
    for (auto it = receives_.begin(); it != receives_.end();) {
      const auto& [message, to] = it->second;
      auto& queue = network_.queues[{message.peer, rank_}];
      const bool has_arrived = !queue.empty();
      if (has_arrived) {
        std::copy_n(queue.front().begin(),
                    std::min<Count>(message.bytes, std::ssize(queue.front())), to);
        queue.pop_front();
      }
      it = has_arrived ? receives_.erase(it) : std::next(it);
    }
    return receives_.lower_bound(first) == receives_.lower_bound(first + count);
  }

 private:
  MemoryNetwork& network_;
  int rank_;
  std::map<int, std::pair<TransportMessage, std::byte*>> receives_;
};

std::unique_ptr<Prepared> executor_on(MemoryNetwork& network, int rank, const Schedule& schedule,
                                      const CompileOptions& options) {
  return make_executor(compile_schedule(schedule, Datatype::float32, options),
                       std::make_unique<MemoryTransport>(network, rank),
                       std::make_unique<LocalOps>(Datatype::float32, Op::sum));
}

// Makes two nonblocking calls on all ranks, and returns "right" or the first fault.
std::string outcome_on(MemoryNetwork& network, const Call& call, const ChosenAlgorithm& chosen,
                       CompileOptions options = {}) {
  options.is_blocking = false;
  std::vector<std::unique_ptr<Prepared>> executors;
  std::deque<measure::Workspace> workspaces;
  for (int rank = 0; rank < call.ranks; ++rank) {
    const Schedule schedule = chosen.build(call, Placement::blocked(call.ranks, 2), rank);
    executors.push_back(executor_on(network, rank, schedule, options));
    workspaces.emplace_back(call, rank, executors.back()->scratch_bytes());
  }
  for (const std::uint64_t seed : {1, 2}) {
    const measure::ExactData data(call, seed);
    for (int rank = 0; rank < call.ranks; ++rank) {
      workspaces[rank].arm(workspaces[rank].expect(data));
      executors[rank]->start(workspaces[rank].buffers());
    }
    for (int turn = 0; turn < 50 * call.ranks; ++turn) executors[turn % call.ranks]->test();
    for (const auto& executor : executors) executor->wait();
    for (const measure::Workspace& workspace : workspaces) {
      if (const auto fault = workspace.find_fault(workspace.expect(data))) return *fault;
    }
  }
  return "right";
}

std::string ring_outcome(MemoryNetwork& network, const CompileOptions& options = {}) {
  return outcome_on(network, {.ranks = 3, .count = 30},
                    choose_algorithm(Collective::allreduce, "ref/ring"), options);
}

TEST(Executor, EveryReferenceAlgorithmIsRightOverATransportWithoutMpi) {
  int tried = 0;
  for (const RegisteredAlgorithm* entry : registered_algorithms()) {
    if (!entry->file.empty() || entry->program) continue;
    const Collective collective = entry->algorithm.collective;
    const ChosenAlgorithm chosen = choose_algorithm(collective, entry->full_name());
    for (const int ranks : {1, 3, 4}) {
      const Call call{.collective = collective,
                      .ranks = ranks,
                      .count = collective == Collective::barrier ? 0 : 5 * ranks};
      if (chosen.refuses(call)) continue;
      for (const Pace pace : {Pace::lockstep, Pace::overlapped}) {
        MemoryNetwork network;
        EXPECT_EQ(outcome_on(network, call, chosen, {.pace = pace}), "right")
            << name_of(collective) << " " << entry->full_name() << " on " << ranks;
        ++tried;
      }
    }
  }
  EXPECT_GT(tried, 100);
}

TEST(Executor, LongMessagesTravelInParts) {
  for (const Pace pace : {Pace::lockstep, Pace::overlapped}) {
    MemoryNetwork network;
    EXPECT_EQ(ring_outcome(network, {.pace = pace, .max_message_bytes = 12}), "right");
    EXPECT_EQ(network.longest_bytes, 12);
  }
}

TEST(Executor, ACorruptedMessageGivesAWrongResult) {
  MemoryNetwork network{.fault = LinkFault::corrupt};
  EXPECT_THAT(ring_outcome(network), HasSubstr("output element"));
}

TEST(Executor, ADroppedMessageLeavesTheCallUnfinished) {
  MemoryNetwork network{.fault = LinkFault::drop};
  EXPECT_THROW(ring_outcome(network), std::runtime_error);
}

// A rank that talks to itself never has to wait for another, so one thread can make blocking calls.
TEST(Executor, BlockingAndTracedCallsNeedOnlyTheFourRequiredFunctions) {
  struct Activities final : Tracer {
    void enter(const Region& region) override {
      seen += name_of(region.activity) + std::string(" ");
    }
    std::string seen;
  } tracer;
  using Kind = Operation::Kind;
  const Address in{Buffer::input, 0};
  const Address out{Buffer::output, 0};
  const Operation send{.kind = Kind::send, .peer = 0, .count = 1, .from = in};
  const Operation receive{.kind = Kind::recv, .peer = 0, .count = 1, .to = out};
  const Operation add{.kind = Kind::recv_reduce, .peer = 0, .count = 1, .to = out, .from = out};
  MemoryNetwork network;
  const auto executor = executor_on(network, 0, {{{{send}}, {{receive}}, {{send, add}}}}, {});

  const float input = 3;
  float output = 0;
  std::vector<std::byte> scratch(executor->scratch_bytes());
  const Buffers buffers{reinterpret_cast<const std::byte*>(&input),
                        reinterpret_cast<std::byte*>(&output), scratch.data()};
  executor->start(buffers);
  EXPECT_EQ(std::exchange(output, 0), 6);
  executor->wait();
  EXPECT_EQ(output, 0);
  executor->run_traced(buffers, tracer);
  EXPECT_EQ(output, 6);
  EXPECT_EQ(tracer.seen, "communication communication communication reduction ");
}

}  // namespace
}  // namespace collscope::executor
