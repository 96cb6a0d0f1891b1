#include "analysis/traffic/networks.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "formats/exchange/algorithm_files.hpp"
#include "model/algorithm_id.hpp"
#include "site/site.hpp"
#include "support/host_list.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"
#include "support/units.hpp"

namespace collscope::analysis {
namespace {

topology::Topology ask_slurm() {
  const std::optional<fs::path> scontrol = host::find_program("scontrol");
  if (!scontrol) throw InputError("cannot find scontrol; give --topology a copy of topology.conf");
  const host::Captured answer =
      host::run_and_capture({{}, {scontrol->string(), "show", "topology"}});
  if (answer.status != 0) {
    throw MachineError(fmt::format(
        "`scontrol show topology` fails, so give --topology a copy of topology.conf:\n{}",
        support::trim(answer.errors)));
  }
  return topology::parse_topology(answer.output, "`scontrol show topology`");
}

// FILE, or FILE:NAME for one of the topologies in a topology.yaml.
topology::Topology read_topology_file(const std::string& given) {
  if (fs::exists(given)) return topology::parse_topology(support::read_text_file(given), given);
  const std::size_t colon = given.rfind(':');
  const std::string file = given.substr(0, colon);
  if (!fs::exists(file)) {
    throw InputError(fmt::format(
        "--topology: there is no file {}; give one, or slurm, or a shape such as dragonfly:4x8, "
        "fattree:16 or torus:8x8",
        given));
  }
  return topology::parse_topology(support::read_text_file(file), file, given.substr(colon + 1));
}

topology::Topology with_notes_logged(topology::Topology topology) {
  for (const std::string& note : topology.notes) spdlog::warn("{}: {}", topology.source, note);
  return topology;
}

topology::Topology find_topology(const NetworkOptions& options) {
  const std::string& name = options.topology;
  if (name == "slurm") return ask_slurm();
  if (topology::is_topology_shape(name)) return topology::parse_topology_shape(name);
  if (!name.empty()) return read_topology_file(name);
  if (options.site.empty()) return {};
  const config::SiteConfig config = config::load_site_config(options.site);
  if (config.network.empty()) {
    throw InputError(
        fmt::format("site {} has no `network`; add one, or give --topology", config.name));
  }
  return topology::topology_of_addresses(site::switch_paths_of(config.network),
                                         "site " + config.name);
}

// One host has no network, so a single word must be a file.
std::string host_text_of(const std::string& list_or_file) {
  if (list_or_file.empty()) return "";
  std::error_code too_long;
  if (fs::exists(list_or_file, too_long)) return support::read_text_file(list_or_file) + "\n";
  if (list_or_file.find_first_of(",[ \n") != std::string::npos) return list_or_file;
  throw InputError(fmt::format("--hosts: there is no file {}; give one, or a list such as n[1-4]",
                               list_or_file));
}

// In the order of the ranks. A host file may say `n1 slots=4` or `n1:4`, or repeat a host.
std::vector<std::string> hosts_of_ranks(const std::string& text, int ranks_per_node) {
  std::vector<std::string> hosts;
  for (std::string line : support::split(text, '\n')) {
    line.resize(std::min(line.find('#'), line.size()));
    const auto slots = line.find("slots=");
    const auto end = std::min(line.find(':'), slots);
    const std::string count = end == line.npos ? "" : line.substr(end + (end == slots ? 6 : 1));
    const std::int64_t each =
        count.empty() ? ranks_per_node
                      : support::parse_integer(support::split(support::trim(count), ' ')[0]);
    for (const std::string& host : support::expand_host_list(line.substr(0, end))) {
      support::require_within(std::ssize(hosts) + each, std::ssize(hosts), support::max_ranks);
      hosts.insert(hosts.end(), each, host);
    }
  }
  if (hosts.empty()) throw InputError("--hosts names no host; give a list such as n[1-4]");
  return hosts;
}

std::pair<Placement, std::vector<std::string>> nodes_of(const std::vector<std::string>& of_ranks) {
  std::map<std::string, int> known;
  std::vector<int> labels;
  std::vector<std::string> hosts;
  for (const std::string& host : of_ranks) {
    const auto [entry, is_new] = known.try_emplace(host, hosts.size());
    if (is_new) hosts.push_back(host);
    labels.push_back(entry->second);
  }
  return {Placement(labels), hosts};
}

void require_ranks(const char* what, const Placement& placement, int ranks) {
  if (ranks == 0 || placement.ranks() == ranks) return;
  throw InputError(fmt::format("the {} add up to {}, and {} are asked for; correct one of the two",
                               what, support::plural(placement.ranks(), "rank"), ranks));
}

}  // namespace

topology::Topology load_topology(const NetworkOptions& options) {
  return with_notes_logged(find_topology(options));
}

std::vector<std::string> read_host_list(const std::string& list_or_file) {
  return nodes_of(hosts_of_ranks(host_text_of(list_or_file), 1)).second;
}

Networks::Networks(NetworkOptions options)
    : options_(std::move(options)), topology_(load_topology(options_)) {
  options_.hosts = host_text_of(options_.hosts);
}

topology::Network Networks::of_flags(int ranks) {
  const bool is_shape = topology_.paths.empty() && !topology_.is_empty();
  if (const auto job = site::current_slurm_job(); job && options_.groups.empty()) {
    if (options_.hosts.empty() && !is_shape) options_.hosts = job->node_list;
    if (topology_.is_empty() && host::find_program("scontrol"))
      topology_ = with_notes_logged(ask_slurm());
  }
  return of_allocation(options_.groups, options_.hosts, ranks);
}

topology::Network Networks::of_allocation(const std::string& groups, const std::string& hosts,
                                          int ranks) const {
  if (!groups.empty()) {
    topology::Network network = topology::network_of_groups(groups, options_.ranks_per_node);
    require_ranks("groups", network.placement, ranks);
    if (hosts.empty()) return network;
    auto [placement, names] = nodes_of(hosts_of_ranks(hosts, options_.ranks_per_node));
    if (placement.nodes() != network.placement.nodes()) {
      throw InputError(fmt::format("the groups have {}, and --hosts names {}; see --ranks-per-node",
                                   support::plural(network.placement.nodes(), "node"),
                                   placement.nodes()));
    }
    network.hosts = std::move(names);
    return network;
  }
  if (topology_.is_empty()) {
    throw InputError(
        hosts.empty() ? R"(no network is given; add --groups "8x2 9x7", or --topology with --hosts)"
                      : "the hosts' switches are not known; add --topology");
  }
  if (hosts.empty() && ranks == 0 && topology_.paths.empty()) {
    throw InputError(fmt::format("{} needs --ranks or --hosts", topology_.source));
  }
  if (hosts.empty()) {
    return topology::place_ranks(Placement::blocked(std::max(ranks, 1), options_.ranks_per_node),
                                 {}, topology_);
  }
  auto [placement, names] = nodes_of(hosts_of_ranks(hosts, options_.ranks_per_node));
  require_ranks("hosts", placement, ranks);
  return topology::place_ranks(std::move(placement), std::move(names), topology_);
}

const topology::Network& Networks::of_launch(const results::RunDirectory& run, int launch,
                                             int ranks) {
  if (!by_launch_.contains(launch)) {
    by_launch_.emplace(launch,
                       options_.groups.empty() && options_.hosts.empty()
                           ? of_locations(run, run.launch(launch).read_rank_locations(ranks))
                           : of_allocation(options_.groups, options_.hosts, ranks));
  }
  return by_launch_.at(launch);
}

// The site's map also has the hosts outside the job, which show where its groups begin.
topology::Network Networks::of_locations(const results::RunDirectory& run,
                                         const results::RankLocations& ranks) {
  const Placement placement(ranks.nodes);
  std::vector<std::string> hosts;
  std::map<std::string, std::string> addresses;
  for (int node = 0; node < placement.nodes(); ++node) {
    const int first = placement.members(node).front();
    hosts.push_back(ranks.hosts[first]);
    if (ranks.switch_paths[first].find('.') != std::string::npos) {
      addresses[hosts.back()] = ranks.switch_paths[first];
    }
  }
  if (!topology_.is_empty()) return topology::place_ranks(placement, hosts, topology_);
  if (!addresses.empty())
    addresses.merge(site::parse_site_record(run.read_manifest().site).switch_paths);
  topology::Topology recorded =
      topology::topology_of_addresses(addresses, "the run's switch paths");
  recorded.torus_sides = ranks.torus_sides;
  knows_groups_ = knows_groups_ && (!recorded.is_empty() || placement.nodes() == 1);
  return topology::place_ranks(placement, hosts, recorded);
}

CaseMessages CaseMessages::of(const Case& which) {
  return {which.call, exchange::choose_algorithm(which)};
}

CaseMessages CaseMessages::of(const results::RunDirectory& run, const Case& which,
                              const results::CaseHistory& known) {
  const bool is_at_hand = which.file.empty() || fs::exists(which.file);
  if (abilities_of(which.algorithm).has_schedules && is_at_hand) return of(which);
  if (!known.traffic) return {which.call};
  return {which.call, std::nullopt,
          results::read_flows(run, *known.traffic, which.call.world_ranks())};
}

void CaseMessages::for_each(const topology::Network& network,
                            const topology::FlowVisitor& visit) const {
  if (schedule) topology::for_each_message(*schedule, call, network.placement, visit);
  if (fingerprint) std::ranges::for_each(*fingerprint, visit);
}

topology::Traffic CaseMessages::traffic_on(const topology::Network& network) const {
  topology::Traffic traffic(network);
  for_each(network, [&](const Flow& flow) { traffic.add(flow); });
  return traffic;
}

}  // namespace collscope::analysis
