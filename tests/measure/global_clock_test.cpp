#include "measure/global_clock.hpp"

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "measure/sampler.hpp"
#include "support.hpp"

namespace collscope::measure {
namespace {

struct Post {
  struct Letter {
    std::int64_t arrival_ns;
    std::vector<std::int64_t> values;
  };
  std::mutex mutex;
  std::condition_variable changed;
  std::map<std::pair<int, int>, std::deque<Letter>> boxes;
};

// Threads in make-believe time, so nothing depends on the machine. Each rank's clock is an hour
// ahead of the one before, and 30 ppm faster. Messages take longer upwards than downwards.
class DriftingTeam final : public Team {
 public:
  static constexpr int ranks = 5;

  DriftingTeam(Post& post, int rank) : post_(post), rank_(rank) {}
  int rank() const override { return rank_; }
  int size() const override { return ranks; }
  void barrier() override { max({}); }
  void max(std::span<std::int64_t> values) override {
    if (rank_ != 0) {
      send(values, 0);
      return receive(values, 0);
    }
    std::vector<std::int64_t> theirs(values.size());
    for (int other = 1; other < ranks; ++other) {
      receive(theirs, other);
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::max(values[i], theirs[i]);
    }
    for (int other = 1; other < ranks; ++other) send(values, other);
  }
  std::string broadcast(std::string text, int /*root*/) override { return text; }
  std::vector<std::string> gather(const std::string& text) override { return {text}; }
  void send(std::span<const std::int64_t> values, int to) override {
    const std::scoped_lock lock(post_.mutex);
    post_.boxes[{rank_, to}].push_back(
        {true_ns + (to > rank_ ? 1100 : 900), {values.begin(), values.end()}});
    post_.changed.notify_all();
  }
  void receive(std::span<std::int64_t> values, int from) override {
    std::unique_lock lock(post_.mutex);
    std::deque<Post::Letter>& box = post_.boxes[{from, rank_}];
    post_.changed.wait(lock, [&] { return !box.empty(); });
    true_ns = std::max(true_ns, box.front().arrival_ns);
    std::ranges::copy(box.front().values, values.begin());
    box.pop_front();
  }
  std::int64_t now_ns() const override {
    return rank_ * 3'600'000'000'000 + true_ns + true_ns * 30 * rank_ / 1'000'000;
  }
  void wait_until(std::int64_t time_ns) override {
    while (now_ns() < time_ns) true_ns += (time_ns - now_ns() + 1) / 2;
    true_ns += std::exchange(oversleep_ns, 0);
  }

  std::int64_t true_ns = 0;
  std::int64_t oversleep_ns = 0;

 private:
  Post& post_;
  int rank_;
};

void on_every_rank(const std::function<void(DriftingTeam&)>& action) {
  Post post;
  std::vector<std::jthread> threads;
  threads.reserve(DriftingTeam::ranks);
  for (int rank = 0; rank < DriftingTeam::ranks; ++rank) {
    threads.emplace_back([&, rank] {
      DriftingTeam team(post, rank);
      action(team);
    });
  }
}

// Takes 10 us. After its 20th call, rank 3 misses one start.
class TenMicroseconds final : public Prepared {
 public:
  explicit TenMicroseconds(DriftingTeam& team) : team_(team) {}
  void run(const Buffers& /*buffers*/) override {
    team_.true_ns += 10'000;
    if (++calls_ == 20 && team_.rank() == 3) team_.oversleep_ns = 7'000;
  }

 private:
  DriftingTeam& team_;
  int calls_ = 0;
};

Samples windows(DriftingTeam& team, const Skew& skew) {
  GlobalClock clock(team);
  Method method;
  method.sync = Sync::window;
  method.skew = skew;
  StartSync start(team, method, &clock, nullptr);
  TenMicroseconds call(team);
  return take_samples(start, call, {}, 30, 1);
}

TEST(GlobalClock, FollowsTheDriftAndStatesAnErrorThatCoversTheTrueOne) {
  on_every_rank([](DriftingTeam& team) {
    GlobalClock clock(team);
    team.true_ns += 500'000'000;  // uncorrected, the last rank would now be 60 us off
    const std::int64_t error_ns = std::abs(clock.to_global(team.now_ns()) - team.true_ns);
    EXPECT_LT(error_ns, 500);
    EXPECT_NEAR(clock.to_local(clock.to_global(team.now_ns())) - team.now_ns(), 0, 20);
    const std::int64_t stated_ns = clock.synchronise();
    EXPECT_GE(stated_ns, error_ns);
    EXPECT_LT(stated_ns, 3000);
  });
}

TEST(Window, SpansFirstEntryToLastExitAndFlagsOnlyTheMissedStart) {
  on_every_rank([](DriftingTeam& team) {
    Samples samples = windows(team, {});
    std::erase_if(samples.late, [](std::int64_t sample) { return sample < 5; });  // warm-up
    EXPECT_THAT(samples.late, ElementsAre(20));
    EXPECT_NEAR(samples.times_ns[19], 10'000, 20);
    EXPECT_NEAR(samples.times_ns[20], 17'000, 20);
    EXPECT_GT(samples.clock_error_ns, 0);
  });
}

TEST(Window, AnInjectedSkewIsPartOfTheSampleAndIsNoLateStart) {
  on_every_rank([](DriftingTeam& team) {
    const Samples samples = windows(team, parse_skew("2:50us"));
    EXPECT_NEAR(samples.times_ns[10], 60'000, 20);
    EXPECT_THAT(samples.late, testing::Not(testing::Contains(10)));
  });
}

}  // namespace
}  // namespace collscope::measure
