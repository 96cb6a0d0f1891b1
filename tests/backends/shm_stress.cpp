// The stress of shm_stress.hpp on MPI ranks. Exits 1 on a wrong result.
//
//   shm_stress CALLS [NODES]
//
// NODES, such as 0,1,0,2,1, pretends that the ranks lie on those nodes. Across nodes, the cases
// take turns through all reference algorithms.
#include "backends/shm_stress.hpp"

#include <set>

#include "backend/backend.hpp"
#include "schedule/registry.hpp"
#include "shm/node_group.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

int stress(const std::vector<std::string>& arguments) {
  const auto bootstrap = backend::runtime().start(backend::Runtime::Purpose::timing);
  measure::Team& team = bootstrap->team();
  Placement placement = bootstrap->placement();
  if (arguments.size() > 1) {
    const std::vector<std::int64_t> nodes =
        support::parse_values(arguments[1], support::integer_scale);
    placement = Placement({nodes.begin(), nodes.end()});
  }
  std::map<Collective, std::vector<std::string>> between;
  for (const RegisteredAlgorithm* entry : registered_algorithms()) {
    between[entry->algorithm.collective].push_back("+" + entry->algorithm.name);
  }
  executor::Peers& peers = bootstrap->peers({});
  shm::NodeGroup node_group;
  std::set<std::pair<Collective, std::string>> used;
  std::size_t turn = 0;
  ShmStress stress(team.rank(), team.size(), placement.nodes() == 1, [&](Case which) {
    const std::vector<std::string>& names = between[which.call.collective];
    const std::string& name = names[turn++ % names.size()];
    which.algorithm.insert(std::min(which.algorithm.find(':'), which.algorithm.size()), name);
    std::unique_ptr<Prepared> prepared;
    std::optional<std::string> reason;
    try {
      prepared = node_group.prepare(which.call, which.call.problem(),
                                    shm_choice_of(which.algorithm), peers, placement);
    } catch (const Unsupported& unsupported) {
      reason = unsupported.what();
    }
    if (team.first_complaint(reason)) return std::unique_ptr<Prepared>();
    used.emplace(which.call.collective, name);
    return prepared;
  });
  const auto fault = team.first_complaint(stress.run(support::parse_integer(arguments.at(0))));
  if (team.rank() == 0) {
    fmt::print("{} on {}{}: {}\n", support::plural(team.size(), "rank"),
               support::plural(placement.nodes(), "node"),
               placement.nodes() > 1 ? fmt::format(" with {} schedules", used.size()) : "",
               fault.value_or(arguments[0] + " calls are exact"));
  }
  return fault ? 1 : 0;
}

}  // namespace
}  // namespace collscope

int main(int argc, char** argv) {
  return collscope::stress({argv + 1, argv + argc});
}
