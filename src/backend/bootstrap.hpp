// How the ranks of a launch find each other. The runner and the portable back ends know a
// communication library only through this file.
#pragma once

#include <functional>
#include <map>

#include <collscope/implementation.hpp>

#include "executor/peers.hpp"
#include "measure/team.hpp"
#include "model/applied_setting.hpp"
#include "model/catalogue.hpp"
#include "model/helper_ranks.hpp"

namespace collscope::backend {

struct SimulatedHost {
  std::string name;
  /// Empty where the platform's shape is not known.
  std::string switch_path;
  std::string platform_xml;
  /// Of a torus, which the nodes fill in their order.
  std::vector<int> torus_sides;
};

class Bootstrap {
 public:
  virtual ~Bootstrap() = default;

  virtual measure::Team& team() = 0;
  virtual const Placement& placement() const = 0;
  virtual const Catalogue& catalogue() const = 0;

  /// This rank's group when the team is split so. Collective the first time.
  virtual executor::Peers& peers(Split split) = 0;

  /// The same for some of the ranks, which all call it. The result must not outlive this object.
  virtual std::unique_ptr<Bootstrap> among(const std::vector<int>& members) = 0;

  /// Ends every rank at once, for a failure that the others cannot be told of.
  virtual void abort(int exit_code) = 0;

  // The rest is optional.

  /// The effective values of the variables that bear on collectives and transports.
  virtual std::map<std::string, std::string> variables() const { return {}; }

  /// What the library made of a variable in its environment.
  virtual ReadBack read_back(const std::string& /*variable*/, const std::string& /*value*/) const {
    return {};
  }

  /// Why its messages cannot come from a GPU's memory.
  virtual Refusal refuse_device_memory() const { return "the library takes host memory"; }

  /// A schedule's reductions and copies in host memory.
  virtual std::unique_ptr<executor::LocalOps> host_ops(const Call& call) const {
    return std::make_unique<executor::LocalOps>(call.datatype, call.op);
  }

  /// Adds what the preload library does around one of our algorithms, so that it is timed too.
  virtual std::unique_ptr<Implementation> as_preloaded(std::unique_ptr<Implementation> algorithm,
                                                       const Case& /*which*/) {
    return algorithm;
  }

  /// Collective. The `computing` ranks do `work` as a team of their own, while the others play
  /// their role.
  virtual void divide(HelperRanks::Role /*role*/, const std::vector<int>& /*computing*/,
                      const std::function<void(Bootstrap&)>& /*work*/) {
    throw Unsupported("this library cannot set ranks aside");
  }

  /// Within `work`, with background ranks: starts their traffic, or ends it. Collective.
  virtual void disturb(const Background& /*background*/) {}

  /// The calling rank's; nothing on a real machine.
  virtual std::optional<SimulatedHost> simulated_host() const { return std::nullopt; }

  /// In a simulation, calls take their time and leave their buffers alone while this is on.
  virtual void skip_data(bool /*skips*/) {}
};

/// The communication library of a runner, before it starts. Its queries work on a login node.
class Runtime {
 public:
  enum class Purpose {
    timing,
    /// For a launch by hand: switches forcing on, if the environment has not.
    timing_with_forcing,
    /// Also makes the traffic visible, for which the program may start itself again.
    observing,
  };

  virtual ~Runtime() = default;

  /// Only the library's name, family, build and launcher.
  virtual Catalogue identify() const = 0;

  /// With the entries of every back end. The library may read its environment for this, and then
  /// not do so again.
  virtual Catalogue catalogue() const;

  /// Starts the library on the calling rank, until the result is destroyed.
  virtual std::unique_ptr<Bootstrap> start(Purpose purpose) const = 0;

  /// Calls `rank` for each rank of this process: once or, in a simulation, for all. Returns the
  /// highest result. Throws InputError.
  virtual int run_ranks(const std::function<int()>& rank, int /*deadlock_exit_code*/) const {
    return rank();
  }

  /// Throws the InputError that `run_ranks` would.
  virtual void check_world() const {}

  /// Runs the program that tries a tuning's rules on the library, and returns its exit code.
  virtual int run_conformance(const std::string& /*directory*/) const {
    throw Unsupported("this library takes no rules to try");
  }
};

/// Each runner is linked with one definition.
const Runtime& runtime();

}  // namespace collscope::backend
