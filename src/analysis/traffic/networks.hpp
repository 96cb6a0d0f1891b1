// The network that `traffic` and `explain` count on: from their flags, a site, SLURM or a run.
#pragma once

#include "results/history.hpp"
#include "topology/flows.hpp"
#include "topology/traffic.hpp"

namespace collscope::analysis {

struct NetworkOptions {
  /// A file, a shape, or `slurm`.
  std::string topology{};
  std::string site{};
  std::string groups{};
  /// A list or a file.
  std::string hosts{};
  int ranks_per_node = 1;
};

/// The one that `topology` or else `site` names; empty if neither does. Throws InputError.
topology::Topology load_topology(const NetworkOptions& options);
/// The distinct hosts of a list such as `n[1-4]`, or of a host file. Throws InputError.
std::vector<std::string> read_host_list(const std::string& list_or_file);

class Networks {
 public:
  /// These all throw InputError.
  explicit Networks(NetworkOptions options);

  /// `ranks` is 0 where the groups or hosts decide. Inside a SLURM job, its nodes are the default.
  topology::Network of_flags(int ranks);
  /// Takes `groups` and `hosts` in place of the flags' values.
  topology::Network of_allocation(const std::string& groups, const std::string& hosts,
                                  int ranks) const;
  /// Where a launch of a run was, unless the flags say otherwise.
  const topology::Network& of_launch(const results::RunDirectory& run, int launch, int ranks);
  /// False once a network has had to take each node for a group.
  bool knows_groups() const { return knows_groups_; }

 private:
  topology::Network of_locations(const results::RunDirectory& run,
                                 const results::RankLocations& ranks);

  NetworkOptions options_;
  topology::Topology topology_;
  std::map<int, topology::Network> by_launch_;
  bool knows_groups_ = true;
};

/// The messages of a case, with one of these two sources or none.
struct CaseMessages {
  Call call;
  std::optional<ChosenAlgorithm> schedule{};
  /// What the untimed pass saw.
  std::optional<std::vector<Flow>> fingerprint{};

  /// The case must be of a reference algorithm. Throws InputError.
  static CaseMessages of(const Case& which);
  static CaseMessages of(const results::RunDirectory& run, const Case& which,
                         const results::CaseHistory& known);

  bool are_known() const { return schedule || fingerprint; }
  void for_each(const topology::Network& network, const topology::FlowVisitor& visit) const;
  /// The network must outlive the result.
  topology::Traffic traffic_on(const topology::Network& network) const;
};

}  // namespace collscope::analysis
