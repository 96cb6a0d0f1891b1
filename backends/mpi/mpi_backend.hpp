// The MPI library, as the runner sees it. No MPI type appears here, so the runner's own code is
// compiled once for all libraries.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include <collscope/implementation.hpp>

#include "measure/observation.hpp"
#include "model/applied_setting.hpp"
#include "model/catalogue.hpp"
#include "model/helper_ranks.hpp"
#include "model/offload_names.hpp"

namespace collscope {

/// Only the library's name, family, build and launcher.
Catalogue identify_library();
/// Everything, without MPI_Init. The library reads its environment for this, and may not do so
/// again.
Catalogue read_catalogue();

/// Calls `rank` for each rank of this process: once or, in a simulation, for all. Returns the
/// highest result. Throws InputError.
int run_ranks(const std::function<int()>& rank, int deadlock_exit_code);
/// Throws the InputError that `run_ranks` would.
void check_world();

struct SimulatedHost {
  std::string name;
  /// Empty where the platform's shape is not known.
  std::string switch_path;
  std::string platform_xml;
  /// Of a torus, which the nodes fill in their order.
  std::vector<int> torus_sides;
};
/// The calling rank's; nothing on a real machine.
std::optional<SimulatedHost> simulated_host();

/// Some of a launch's ranks, which make calls among themselves.
class RankSet {
 public:
  virtual ~RankSet() = default;
  virtual Team& team() = 0;
  virtual const Placement& placement() const = 0;
  /// `default`, or what the preload library runs. Collective within the set. Throws Unsupported.
  virtual std::unique_ptr<Prepared> prepare(const Call& call, const std::string& algorithm) = 0;
};

/// In a simulation: from now on calls take their time and leave their buffers alone, or again do
/// not.
void skip_data(bool skips);

class MpiBackend {
 public:
  enum class Purpose {
    timing,
    /// For a launch by hand: switches forcing on, if the environment has not.
    timing_with_forcing,
    /// Also makes the traffic visible, for which the program may start itself again.
    observing,
  };

  /// Starts MPI.
  explicit MpiBackend(Purpose purpose = Purpose::timing);
  ~MpiBackend();

  Team& team();
  const Placement& placement() const;
  const Catalogue& catalogue() const;
  /// The effective values of the variables that bear on collectives and transports.
  std::map<std::string, std::string> variables() const;
  ReadBack read_back(const std::string& variable, const std::string& value) const;

  /// Before any case in device memory. It must outlive what is prepared for those.
  void use_device(Device& device);
  /// What serves a case. It lasts as long as the backend. Throws InputError.
  Implementation& implementation(const Case& which);
  /// Collective. The `computing` ranks do `work`, in which they are the whole team, while the
  /// others play their role.
  void divide(HelperRanks::Role role, const std::vector<int>& computing,
              const std::function<void()>& work);
  /// Within `work`, with background ranks: starts their traffic, or ends it. Collective.
  void disturb(const Background& background);
  /// Collective among the members, which are ranks of the launch.
  std::unique_ptr<RankSet> open_set(const std::vector<int>& members);
  /// For `default` and `mpi/*`.
  FingerprintTarget specimen(const Case& which);
  /// The algorithms that could be behind a case, under its settings.
  std::vector<FingerprintTarget> references(const Case& which);
  /// Null unless it sees the traffic of every rank. Collective.
  std::unique_ptr<TrafficMeter> make_meter();

  /// Ends every rank at once, for a failure that the others cannot be told of.
  [[noreturn]] static void abort(int exit_code);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace collscope
