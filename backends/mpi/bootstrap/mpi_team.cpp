#include "mpi/bootstrap/mpi_team.hpp"

#include <algorithm>
#include <bit>

#include "executor/transport_team.hpp"

namespace collscope::mpi {

// At each step of a barrier or a maximum, a rank hears from twice as far away. Hearing from a rank
// twice changes neither. The steps are swaps where the number of ranks allows that, and otherwise a
// dissemination.
MpiTeam::Peers MpiTeam::peers_at(int distance) const {
  if (std::has_single_bit(static_cast<unsigned>(size()))) {
    return {group_.to(rank() ^ distance), group_.from(rank() ^ distance)};
  }
  return {group_.to((rank() + distance) % size()),
          group_.from((rank() - distance + size()) % size())};
}

void MpiTeam::barrier() {
  for (int distance = 1; distance < size(); distance *= 2) {
    const auto [to, from] = peers_at(distance);
    check_mpi(MPI_Sendrecv(nullptr, 0, MPI_BYTE, to.rank, to.tag, nullptr, 0, MPI_BYTE, from.rank,
                           from.tag, group_.comm(), MPI_STATUS_IGNORE));
  }
}

void MpiTeam::max(std::span<std::int64_t> values) {
  std::vector<std::int64_t> theirs(values.size());
  const int count = static_cast<int>(values.size());
  for (int distance = 1; distance < size(); distance *= 2) {
    const auto [to, from] = peers_at(distance);
    check_mpi(MPI_Sendrecv(values.data(), count, MPI_INT64_T, to.rank, to.tag, theirs.data(), count,
                           MPI_INT64_T, from.rank, from.tag, group_.comm(), MPI_STATUS_IGNORE));
    std::ranges::transform(values, theirs, values.begin(),
                           [](std::int64_t a, std::int64_t b) { return std::max(a, b); });
  }
}

std::string MpiTeam::broadcast(std::string text, int root) {
  const int relative = (rank() - root + size()) % size();
  for (int reached = 1; reached < size(); reached *= 2) {
    if (relative < reached && relative + reached < size()) {
      send_echoed(text, (rank() + reached) % size());
    } else if (relative >= reached && relative < 2 * reached) {
      text = receive_and_echo((rank() - reached + size()) % size());
    }
  }
  return text;
}

// Up a binomial tree, so that rank 0 opens few connections. Texts travel joined by NUL bytes.
std::vector<std::string> MpiTeam::gather(const std::string& text) {
  std::string joined = text + '\0';
  for (int distance = 1; distance < size(); distance *= 2) {
    if ((rank() & distance) != 0) {
      send_echoed(joined, rank() - distance);
      return {};
    }
    if (rank() + distance < size()) joined += receive_and_echo(rank() + distance);
  }
  std::vector<std::string> texts;
  for (std::size_t start = 0; start < joined.size(); start += texts.back().size() + 1) {
    texts.emplace_back(joined.c_str() + start);
  }
  return texts;
}

void MpiTeam::send(std::span<const std::int64_t> values, int to) {
  const auto [peer, tag] = group_.to(to);
  check_mpi(MPI_Send(values.data(), static_cast<int>(values.size()), MPI_INT64_T, peer, tag,
                     group_.comm()));
}

void MpiTeam::receive(std::span<std::int64_t> values, int from) {
  const auto [peer, tag] = group_.from(from);
  check_mpi(MPI_Recv(values.data(), static_cast<int>(values.size()), MPI_INT64_T, peer, tag,
                     group_.comm(), MPI_STATUS_IGNORE));
}

Placement MpiTeam::detect_placement(MPI_Comm same_ranks) {
  MPI_Comm node = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(Communicator({}, {}, same_ranks).get(), MPI_COMM_TYPE_SHARED,
                                rank(), MPI_INFO_NULL, &node));
  MPI_Group node_group = MPI_GROUP_NULL;
  MPI_Group world_group = MPI_GROUP_NULL;
  MPI_Comm_group(node, &node_group);
  MPI_Comm_group(communicator().get(), &world_group);
  const int first = 0;
  int leader = 0;
  MPI_Group_translate_ranks(node_group, 1, &first, world_group, &leader);
  MPI_Group_free(&node_group);
  MPI_Group_free(&world_group);
  MPI_Comm_free(&node);

  std::vector<std::int64_t> leaders(size());
  leaders[rank()] = leader;
  max(leaders);
  return Placement({leaders.begin(), leaders.end()});
}

Placement MpiTeam::placement_by_host_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  return executor::placement_by_label(*this, std::hash<std::string_view>{}(name.data()));
}

void MpiTeam::send_echoed(const std::string& text, int to) {
  send_text(text, to);
  receive_text(to);
}

std::string MpiTeam::receive_and_echo(int from) {
  std::string text = receive_text(from);
  send_text(text, from);
  return text;
}

void MpiTeam::send_text(const std::string& text, int to) {
  const auto [peer, tag] = group_.to(to);
  check_mpi(
      MPI_Send(text.data(), static_cast<int>(text.size()), MPI_BYTE, peer, tag, group_.comm()));
}

std::string MpiTeam::receive_text(int from) {
  const auto [peer, tag] = group_.from(from);
  MPI_Status status;
  int length = 0;
  check_mpi(MPI_Probe(peer, tag, group_.comm(), &status));
  MPI_Get_count(&status, MPI_BYTE, &length);
  std::string text(length, '\0');
  check_mpi(MPI_Recv(text.data(), length, MPI_BYTE, peer, tag, group_.comm(), MPI_STATUS_IGNORE));
  return text;
}

std::unique_ptr<measure::Team> PeerGroup::team_among(const std::vector<int>& members) const {
  return std::make_unique<MpiTeam>(among(members));
}

}  // namespace collscope::mpi
