#include "results/fabric_launch.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "support/output_file.hpp"
#include "support/random.hpp"

namespace collscope::results {
namespace {

constexpr const char* rounds_file = "rounds.bin";

struct RoundHeader {
  std::uint32_t readings;
  std::uint32_t checksum;
};

// The seed keeps a run of zeros, as a crash can leave, from passing for an empty round.
std::uint32_t checksum_of_round(const FabricRound& round) {
  std::uint64_t hash = support::mix(1, round.size());
  for (const PairReading& reading : round) {
    std::array<std::uint64_t, 2> words{};
    static_assert(sizeof words == sizeof reading);
    std::memcpy(words.data(), &reading, sizeof reading);
    hash = support::mix(support::mix(hash, words[0]), words[1]);
  }
  return static_cast<std::uint32_t>(hash);
}

template <class Pairs>
support::Json pairs_to_json(const Pairs& pairs) {
  support::Json json = support::Json::array();
  for (const auto& [first, second] : pairs) json.push_back({first, second});
  return json;
}

Matching pairs_from_json(const support::Json& json) {
  Matching pairs;
  for (const support::Json& pair : json) pairs.push_back({pair.at(0), pair.at(1)});
  return pairs;
}

}  // namespace

int FabricOrder::end_round() const {
  return seats.empty() ? static_cast<int>(matchings.size())
                       : tournament_rounds(static_cast<int>(seats.size()));
}

Matching FabricOrder::pairs_of(int round) const {
  Matching pairs = seats.empty() ? matchings.at(round) : tournament_round(seats, round);
  if (nodes.size() == seats.size() && avoided.empty()) return pairs;
  std::erase_if(pairs, [&](const NodePair& pair) {
    return !std::ranges::binary_search(nodes, pair.first) ||
           !std::ranges::binary_search(nodes, pair.second) || avoided.contains(pair.sorted());
  });
  return pairs;
}

std::string to_json(const FabricOrder& order) {
  support::Json matchings = support::Json::array();
  for (const Matching& matching : order.matchings) matchings.push_back(pairs_to_json(matching));
  return support::to_text({{"stage", order.stage},
                           {"nodes", order.nodes},
                           {"seats", order.seats},
                           {"matchings", matchings},
                           {"first_round", order.first_round},
                           {"avoided", pairs_to_json(order.avoided)},
                           {"hosts", order.hosts},
                           {"message_bytes", order.message_bytes},
                           {"iterations", order.iterations}});
}

FabricOrder parse_fabric_order(const std::string& text) {
  const support::Json json = support::Json::parse(text);
  const Matching avoided = pairs_from_json(json.at("avoided"));
  FabricOrder order{.stage = json.at("stage"),
                    .nodes = json.at("nodes"),
                    .seats = json.at("seats"),
                    .first_round = json.at("first_round"),
                    .avoided = {avoided.begin(), avoided.end()},
                    .hosts = json.at("hosts"),
                    .message_bytes = json.at("message_bytes"),
                    .iterations = json.at("iterations")};
  for (const support::Json& matching : json.at("matchings"))
    order.matchings.push_back(pairs_from_json(matching));
  return order;
}

std::optional<std::vector<FabricNode>> read_fabric_nodes(const LaunchDirectory& launch) try {
  const std::string text = support::read_file(launch.metadata()).value_or("");
  support::require_shallow(text);
  const support::Json json = support::Json::parse(text);
  std::vector<FabricNode> nodes;
  for (const support::Json& it : json.at("ranks"))
    nodes.push_back({it.at("node"), it.at("host"), it.at("switch_path")});
  return nodes;
} catch (const support::Json::exception&) {
  return std::nullopt;
}

FabricWriter::FabricWriter(const LaunchDirectory& launch, const std::vector<FabricNode>& nodes,
                           support::Json system)
    : path_(launch.path() / rounds_file), file_(path_, O_WRONLY | O_CREAT | O_APPEND) {
  for (std::size_t rank = 0; rank < nodes.size(); ++rank) {
    const auto& [node, host, switch_path] = nodes[rank];
    system["ranks"][rank].update({{"node", node}, {"host", host}, {"switch_path", switch_path}});
  }
  // It is written in place, since a network file system would remember that it was not there.
  support::File metadata(launch.metadata(), O_WRONLY | O_CREAT | O_TRUNC);
  metadata.write(support::to_text(system));
  metadata.flush();
}

void FabricWriter::add(const FabricRound& round) {
  const RoundHeader header{static_cast<std::uint32_t>(round.size()), checksum_of_round(round)};
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  bytes.append(reinterpret_cast<const char*>(round.data()), round.size() * sizeof(PairReading));
  file_.write(bytes);
  // A network file system shows the watchdog's node only what has been closed.
  const auto now = std::chrono::steady_clock::now();
  if (now - shown_ < std::chrono::milliseconds(500)) return;
  shown_ = now;
  support::check_close(file_, path_);
}

FabricReader::FabricReader(const LaunchDirectory& launch) : path_(launch.path() / rounds_file) {}

void FabricReader::read_more(std::vector<FabricRound>& rounds) {
  const std::string bytes = support::read_file(path_, read_bytes_).value_or("");
  for (std::string_view left = bytes; left.size() >= sizeof(RoundHeader);) {
    RoundHeader header{};
    std::memcpy(&header, left.data(), sizeof header);
    const std::size_t length = sizeof header + header.readings * sizeof(PairReading);
    if (length > left.size()) return;
    FabricRound round(header.readings);
    std::ranges::copy(left.substr(sizeof header, length - sizeof header),
                      reinterpret_cast<char*>(round.data()));
    if (checksum_of_round(round) != header.checksum) return;
    rounds.push_back(std::move(round));
    left.remove_prefix(length);
    read_bytes_ += static_cast<std::int64_t>(length);
  }
}

}  // namespace collscope::results
