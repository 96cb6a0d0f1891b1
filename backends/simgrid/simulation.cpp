// The runner starts the engine itself, instead of through smpirun. So its code is loaded once and
// not once for each rank, and a deadlock gets an exit code.
#include "simgrid/simulation.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "host/environment.hpp"
#include "model/regions.hpp"
#include "model/simulation.hpp"
#include "mpi/bootstrap/handles.hpp"
#include "simgrid/machine.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::simulation {
namespace {

namespace s4u = simgrid::s4u;

// The factors of 1 and the two zeros take out SimGrid's corrections for TCP.
constexpr std::array simgrid_options {
  "collscope", "--log=root.thres:warning", "--cfg=network/model:SMPI",
      "--cfg=network/crosstraffic:0", "--cfg=network/TCP-gamma:0", "--cfg=smpi/bw-factor:0:1",
      "--cfg=smpi/lat-factor:0:1", "--cfg=smpi/simulate-computation:no",
      "--cfg=smpi/privatization:no", "--cfg=smpi/coll-selector:ompi",
#if SIMGRID_VERSION < 33300
      "--cfg=surf/precision:1e-9"
};
#else
      "--cfg=precision/timing:1e-9"
};
#endif

int count_from(const char* variable) {
  const std::int64_t count =
      support::parse_integer(host::environment_variable(variable).value_or("1"));
  support::require_within(count, 1, support::max_ranks);
  return static_cast<int>(count);
}

// SimGrid allows one engine in a process, and has no way to end it early.
s4u::Engine& start_engine(const Platform& platform) {
  std::vector<char*> arguments;
  arguments.reserve(simgrid_options.size() + 1);
  for (const char* option : simgrid_options) {
    if (!platform.configures(option)) arguments.push_back(strdup(option));
  }
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  smpi_init_options();
  static auto* engine = new s4u::Engine(&count, arguments.data());
  SMPI_init();
  return *engine;
}

// A GB/s is a byte in a nanosecond.
struct LocalRate {
  double cached_gbs = 0;
  double uncached_gbs = 0;
  double cache_bytes = 0;
};

struct Simulation {
  Simulation() {
    load_platform();
    hosts = engine.get_all_hosts();
    std::ranges::sort(hosts, [](const s4u::Host* a, const s4u::Host* b) {
      return strverscmp(a->get_cname(), b->get_cname()) < 0;
    });
    if (const int needed = std::ranges::max(machine.hosts) + 1; std::ssize(hosts) < needed) {
      throw InputError(
          fmt::format("{} has {}, and {} need {}; enlarge it, or put more ranks on a node",
                      platform.file().string(), support::plural(std::ssize(hosts), "host"),
                      support::plural(ranks, "rank"), needed));
    }
    reduction = local_rate("reduce_gbs", 10);
    copy = local_rate("copy_gbs", 20);
  }

  void load_platform() {
    const support::MemoryFile filled_in;
    support::File(filled_in.path(), O_WRONLY).write(platform.xml());
    try {
      engine.load_platform(filled_in.path());
    } catch (const std::exception& error) {
      const std::string message = error.what();
      const auto place = message.find(filled_in.path());
      throw InputError(fmt::format(
          "{}:{}; configs/platforms has examples", platform.file().string(),
          place == message.npos ? " " + message
                                : message.substr(place + filled_in.path().string().size() + 1)));
    }
  }

  LocalRate local_rate(const std::string& property, double usual_gbs) const {
    const double cached_gbs = number(property, usual_gbs);
    return {cached_gbs, number("uncached_" + property, cached_gbs),
            number("cache_mib", 4) * (1 << 20)};
  }

  double number(const std::string& property, double usual) const {
    const char* text = hosts.front()->get_property(property);
    if (text == nullptr) return usual;
    char* end = nullptr;
    const double value = std::strtod(text, &end);
    if (value > 0 && *end == '\0') return value;
    throw InputError(fmt::format("{}: {} is \"{}\"; give a plain number above 0",
                                 platform.file().string(), property, text));
  }

  int ranks = count_from(simulated_ranks_variable);
  int ranks_per_node = count_from(simulated_ranks_per_node_variable);
  int nodes = (ranks + ranks_per_node - 1) / ranks_per_node;
  Machine machine = machine_for(nodes, ranks_per_node);
  const Platform& platform = machine.platform;
  s4u::Engine& engine = start_engine(platform);
  std::vector<s4u::Host*> hosts;
  LocalRate reduction{};
  LocalRate copy{};
  Meeting meeting{ranks};
  std::vector<Tracer*> tracers = std::vector<Tracer*>(ranks);
};

Simulation& simulation() {
  static auto* only = new Simulation;
  return *only;
}

void charge(Count count_of_bytes, const LocalRate& rate) {
  const auto bytes = static_cast<double>(count_of_bytes);
  s4u::this_actor::sleep_for(
      std::ceil(bytes / (bytes > rate.cache_bytes ? rate.uncached_gbs : rate.cached_gbs)) * 1e-9);
}

}  // namespace

void simulate_ranks(const std::function<int()>& rank, int deadlock_exit_code) {
  Simulation& it = simulation();
  keep_tracers_in([]() -> Tracer*& { return simulation().tracers[mpi::rank_in(MPI_COMM_WORLD)]; });
  s4u::Engine::on_deadlock_cb([=] {
    fmt::print(stderr, "error: deadlock in the simulation: every rank waits for another\n");
    end_simulation(deadlock_exit_code);
  });
  skip_survey_of_nodes_in_bcast();
  SMPI_app_instance_register("collscope", nullptr, it.ranks);
  int exit_code = 0;
  for (int number = 0; number < it.ranks; ++number) {
    const s4u::ActorPtr actor =
        s4u::Actor::init("rank", it.hosts[it.machine.hosts[number / it.ranks_per_node]]);
    actor->set_property("instance_id", "collscope");
    actor->set_property("rank", std::to_string(number));
    actor->start([&] {
      const int own = rank();
      exit_code = std::max(exit_code, own);
    });
  }
  it.engine.run();
  end_simulation(exit_code);
}

void check_simulation() {
  simulation();
}

backend::SimulatedHost own_simulated_host() {
  const Simulation& it = simulation();
  const int node = it.machine.hosts[mpi::rank_in(MPI_COMM_WORLD) / it.ranks_per_node];
  const std::string& name = it.hosts[node]->get_name();
  const std::string switches = it.platform.switches_above(node);
  return backend::SimulatedHost{name, switches.empty() ? "" : switches + "." + name,
                                it.platform.xml(), it.platform.torus_sides()};
}

Meeting& meeting_of_all_ranks() {
  return simulation().meeting;
}

void end_simulation(int exit_code) {
  std::fflush(nullptr);
  std::_Exit(exit_code);
}

void charge_reduction(Count bytes) {
  charge(bytes, simulation().reduction);
}

void charge_copy(Count bytes) {
  charge(bytes, simulation().copy);
}

}  // namespace collscope::simulation
