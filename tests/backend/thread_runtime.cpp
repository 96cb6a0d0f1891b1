// A communication library in one file, with threads for ranks and no MPI. Linked with the runner,
// it shows that Runtime, Bootstrap, Peers and Transport are all that the portable back ends need.
//
//   THREAD_RANKS=3 collscope-runner-threads --algorithms 'ref/*,shm/*' --out DIR
#include <algorithm>
#include <cstring>
#include <deque>
#include <future>
#include <mutex>
#include <numeric>
#include <thread>

#include "backend/backend.hpp"
#include "host/environment.hpp"

namespace collscope {
namespace {

thread_local int own_rank = 0;

std::vector<int> all_ranks() {
  std::vector<int> ranks(std::stoi(host::environment_variable("THREAD_RANKS").value_or("1")));
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

// Keeps the order of the messages between two threads.
class Mailboxes {
 public:
  void post(int to, std::string message) {
    const std::lock_guard lock(mutex_);
    queues_[{own_rank, to}].push_back(std::move(message));
  }

  std::optional<std::string> take(int from) {
    std::this_thread::yield();
    const std::lock_guard lock(mutex_);
    std::deque<std::string>& queue = queues_[{from, own_rank}];
    if (queue.empty()) return std::nullopt;
    std::string message = std::move(queue.front());
    queue.pop_front();
    return message;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<int, int>, std::deque<std::string>> queues_;
};

Mailboxes team_mail;
Mailboxes schedule_mail;

int position_in(const std::vector<int>& members) {
  return static_cast<int>(std::ranges::find(members, own_rank) - members.begin());
}

std::vector<int> chosen_from(const std::vector<int>& members, std::vector<int> positions) {
  for (int& position : positions) position = members[position];
  return positions;
}

class ThreadTeam final : public measure::Team {
 public:
  explicit ThreadTeam(std::vector<int> members) : members_(std::move(members)) {}

  int rank() const override { return position_in(members_); }
  int size() const override { return static_cast<int>(members_.size()); }
  void barrier() override { max({}); }

  void max(std::span<std::int64_t> values) override {
    for (int peer = 0; peer < size(); ++peer) send(values, peer);
    std::vector<std::int64_t> theirs(values.size());
    for (int peer = 0; peer < size(); ++peer) {
      receive(theirs, peer);
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::max(values[i], theirs[i]);
    }
  }

  std::string broadcast(std::string text, int root) override {
    for (int peer = 0; rank() == root && peer < size(); ++peer)
      team_mail.post(members_[peer], text);
    return await(root);
  }

  std::vector<std::string> gather(const std::string& text) override {
    team_mail.post(members_[0], text);
    std::vector<std::string> texts;
    for (int peer = 0; rank() == 0 && peer < size(); ++peer) texts.push_back(await(peer));
    return texts;
  }

  void send(std::span<const std::int64_t> values, int to) override {
    team_mail.post(members_[to],
                   {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }

  void receive(std::span<std::int64_t> values, int from) override {
    await(from).copy(reinterpret_cast<char*>(values.data()), values.size_bytes());
  }

 private:
  std::string await(int from) const {
    while (true) {
      if (std::optional<std::string> message = team_mail.take(members_[from])) return *message;
    }
  }

  std::vector<int> members_;
};

class ThreadTransport final : public executor::Transport {
 public:
  void start_send(const executor::TransportMessage& message, const std::byte* from) override {
    schedule_mail.post(message.peer, {reinterpret_cast<const char*>(from),
                                      static_cast<std::size_t>(message.bytes)});
  }
  void start_receive(const executor::TransportMessage& message, std::byte* to) override {
    receives_[message.peer].push_back({message.number, to});
  }
  void wait(int first, int count) override {
    while (!test(first, count)) continue;
  }

  bool test(int first, int count) override {
    bool is_done = true;
    for (auto& [peer, waiting] : receives_) {
      while (!waiting.empty()) {
        const std::optional<std::string> data = schedule_mail.take(peer);
        if (!data) break;
        data->copy(reinterpret_cast<char*>(waiting.front().second), data->size());
        waiting.pop_front();
      }
      for (const auto& [number, to] : waiting) is_done &= number < first || number >= first + count;
    }
    return is_done;
  }

 private:
  std::map<int, std::deque<std::pair<int, std::byte*>>> receives_;
};

class ThreadPeers final : public executor::Peers {
 public:
  explicit ThreadPeers(std::vector<int> members) : members_(std::move(members)) {}

  int rank() const override { return position_in(members_); }
  std::unique_ptr<executor::Transport> transport(std::span<executor::TransportMessage> messages,
                                                 Mode /*mode*/) const override {
    for (executor::TransportMessage& message : messages) message.peer = members_[message.peer];
    return std::make_unique<ThreadTransport>();
  }
  std::unique_ptr<measure::Team> team_among(const std::vector<int>& members) const override {
    return std::make_unique<ThreadTeam>(chosen_from(members_, members));
  }
  std::function<void()> poller() const override {
    return [] {};
  }

 private:
  std::vector<int> members_;
};

class ThreadBootstrap final : public backend::Bootstrap {
 public:
  explicit ThreadBootstrap(std::vector<int> members) : members_(std::move(members)) {}

  measure::Team& team() override { return team_; }
  const Placement& placement() const override { return placement_; }
  const Catalogue& catalogue() const override { return catalogue_; }

  executor::Peers& peers(Split split) override {
    const int ranks = team_.size() / split.groups;
    const int group = split.seat_of(team_.rank(), ranks).group;
    std::vector<int> members(ranks);
    for (int rank = 0; rank < ranks; ++rank)
      members[rank] = members_[split.world_rank(group, rank, ranks)];
    return peers_.try_emplace(split, members).first->second;
  }

  std::unique_ptr<backend::Bootstrap> among(const std::vector<int>& members) override {
    return std::make_unique<ThreadBootstrap>(chosen_from(members_, members));
  }
  void abort(int exit_code) override { std::_Exit(exit_code); }

 private:
  std::vector<int> members_;
  ThreadTeam team_{members_};
  Placement placement_{std::vector<int>(members_.size())};
  Catalogue catalogue_ = backend::runtime().catalogue();
  std::map<Split, ThreadPeers> peers_;
};

class ThreadRuntime final : public backend::Runtime {
 public:
  Catalogue identify() const override {
    Catalogue identity;
    identity.library = "Threads";
    return identity;
  }

  std::unique_ptr<backend::Bootstrap> start(Purpose /*purpose*/) const override {
    return std::make_unique<ThreadBootstrap>(all_ranks());
  }

  int run_ranks(const std::function<int()>& rank, int /*deadlock_exit_code*/) const override {
    std::vector<std::future<int>> exit_codes;
    for (const int number : all_ranks()) {
      exit_codes.push_back(std::async(std::launch::async, [&rank, number] {
        own_rank = number;
        return rank();
      }));
    }
    int highest = 0;
    for (std::future<int>& exit_code : exit_codes) highest = std::max(highest, exit_code.get());
    return highest;
  }
};

}  // namespace
}  // namespace collscope

const collscope::backend::Runtime& collscope::backend::runtime() {
  static const ThreadRuntime only;
  return only;
}
