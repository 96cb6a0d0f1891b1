// Ranks that load the network while the others are measured, as in GPCNeT (Chunduri et al., SC
// 2019).

#include <thread>

#include "measure/clock.hpp"
#include "mpi/onesided/helpers.hpp"

namespace collscope::mpi {
namespace {

using Pattern = Background::Pattern;

// Rank 0 tells the first background rank, which tells the others between two rounds and then
// answers. They sleep while they wait, so as to take a quiet machine's cores no more than need be.
class BackgroundRanks final : public Helpers {
 public:
  explicit BackgroundRanks(const Division& division)
      : leader_(division.helping().front()),
        everyone_(division.everyone, division.all()),
        own_kind_(division.everyone, division.own_kind()) {}

  void serve() override {
    for (Order order = receive(); order[0] != farewell;) {
      const auto pattern = static_cast<Pattern>(order[0]);
      if (pattern <= Pattern::quiet) {
        acknowledge();
        order = receive();
        continue;
      }
      memory_.resize((1 + most_peers_at_once) * order[1]);
      // The queues of the network have filled once a round is over.
      send_round(pattern, static_cast<int>(order[1]));
      acknowledge();
      while (!has_order()) send_round(pattern, static_cast<int>(order[1]));
      order = receive();
    }
  }

  void release() override { tell({farewell, 0}); }

  void disturb(const Background& background) override {
    own_kind_.barrier();
    tell({static_cast<std::int64_t>(background.pattern), background.bytes});
    std::int64_t answer = 0;
    if (everyone_.rank() == 0) everyone_.receive({&answer, 1}, leader_);
    own_kind_.barrier();
  }

 private:
  // A pattern and a size.
  using Order = std::array<std::int64_t, 2>;
  static constexpr std::int64_t farewell = 100;
  static constexpr int most_peers_at_once = 8;
  static constexpr int traffic_tag = 30;

  void tell(const Order& order) {
    if (everyone_.rank() == 0) everyone_.send(order, leader_);
  }

  static bool has_message(const MpiTeam& team) {
    int found = 0;
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, 0, team.communicator().get(), &found, MPI_STATUS_IGNORE));
    return found != 0;
  }

  bool has_order() { return own_kind_.any(own_kind_.rank() == 0 && has_message(everyone_)); }

  Order receive() {
    const bool leads = own_kind_.rank() == 0;
    while (!has_message(leads ? everyone_ : own_kind_))
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    Order order{};
    (leads ? everyone_ : own_kind_).receive(order, 0);
    for (int rank = 1; leads && rank < own_kind_.size(); ++rank) own_kind_.send(order, rank);
    return order;
  }

  void acknowledge() {
    const std::int64_t answer = 1;
    own_kind_.barrier();
    if (own_kind_.rank() == 0) everyone_.send({&answer, 1}, 0);
  }

  // Bursts are an alltoall for a quarter of the time.
  void send_round(Pattern pattern, int bytes) {
    const std::int64_t start_ns = measure::now_ns();
    const int rank = own_kind_.rank();
    const int size = own_kind_.size();
    MPI_Comm comm = own_kind_.communicator().get();
    for (int first = 1; first < size; first += most_peers_at_once) {
      std::vector<MPI_Request> requests;
      for (int distance = first; distance < std::min(first + most_peers_at_once, size);
           ++distance) {
        const int to = (rank + distance) % size;
        std::byte* landing = memory_.data() + Count{1 + distance - first} * bytes;
        if (pattern != Pattern::incast || rank == 0) {
          check_mpi(MPI_Irecv(landing, bytes, MPI_BYTE, (rank - distance + size) % size,
                              traffic_tag, comm, &requests.emplace_back()));
        }
        if (pattern != Pattern::incast || to == 0)
          check_mpi(MPI_Isend(memory_.data(), bytes, MPI_BYTE, to, traffic_tag, comm,
                              &requests.emplace_back()));
      }
      check_mpi(
          MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
    }
    if (pattern == Pattern::bursts)
      std::this_thread::sleep_for(std::chrono::nanoseconds(3 * (measure::now_ns() - start_ns)));
  }

  int leader_;
  MpiTeam everyone_;
  MpiTeam own_kind_;
  std::vector<std::byte> memory_;
};

}  // namespace

std::unique_ptr<Helpers> make_background(const Division& division) {
  return std::make_unique<BackgroundRanks>(division);
}

}  // namespace collscope::mpi
