// What one runner's back ends offer.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <collscope/case.hpp>
#include <collscope/parameters.hpp>

#include "model/variable.hpp"

namespace collscope {

/// Set for the untimed launches that try a library's file: `loaded` with it, `plain` without.
inline constexpr const char* proving_variable = "COLLSCOPE_PROVING";
/// Set for launches that time `ref/*` and `shm/*` as the preload library runs them, with its vote.
inline constexpr const char* voting_variable = "COLLSCOPE_VOTING";
/// Set in a launch with cases in device memory, which must prepare for them before MPI starts.
inline constexpr const char* device_launch_variable = "COLLSCOPE_DEVICE_LAUNCH";

/// Set by a tuning's modulefile.
inline constexpr const char* module_variable = "COLLSCOPE_MODULE";

/// Libraries of one family are controlled in one way.
enum class LibraryFamily { openmpi, mpich, intelmpi, craympich, simgrid, other, gloo };
inline constexpr std::array family_names{"openmpi", "mpich", "intelmpi", "craympich",
                                         "simgrid", "other", "gloo"};
inline const char* name_of(LibraryFamily family) {
  return family_names.at(static_cast<std::size_t>(family));
}

/// Gloo has never changed its version number, so its name stands for the runner's and PyTorch's.
inline constexpr const char* gloo_library_name = "Gloo";

/// Set in an untimed launch that is too large for each rank's messages to be counted by peer.
inline constexpr const char* large_launch_variable = "COLLSCOPE_LARGE_LAUNCH";

/// The tree along which an algorithm adds up the ranks' values of one element.
enum class SumOrder {
  unknown,
  /// The first ranks pair up until a power of two is left, and then the distance doubles.
  butterfly,
  /// The distance doubles, counted from the root.
  binomial,
  /// Each rank adds to the sum of those before it, from any rank on and in either direction.
  chain,
};

/// Whether the last bits of a call's result can show the order of its additions.
bool shows_sum_order(const Call& call);
/// Whether an untimed launch has any means to tell what a library of this family runs for a call.
bool can_observe(LibraryFamily family, const Call& call);

struct Catalogue {
  struct Entry {
    enum class Nodes { any, one, several };

    Collective collective;
    /// The full name: `default`, `mpi/ring`.
    std::string name;
    std::string summary;
    std::vector<Parameter> parameters{};
    /// `NAME=value` variables that force it for a whole launch, where nothing narrower can.
    std::vector<std::string> environment{};
    /// It is known to hang or abort the library, so wildcards leave it out.
    bool only_by_name = false;
    /// Why no machine can run it. Such an entry is there so that whoever names it is told why.
    std::string refusal{};

    /// The rest is for the `mpi/` family. One name can stand for an algorithm of both modes.
    bool is_blocking = true;
    bool is_nonblocking = false;
    std::vector<std::string> nonblocking_environment{};
    /// With `several`, some node must also have more than one rank.
    Nodes nodes = Nodes::any;
    int least_ranks = 1;
    /// It is a component that takes calls before the library looks at its rules.
    bool outranks_rules = false;
    /// Entries of different collectives that have the same group can be forced in one launch,
    /// unless one is among the other's `building_blocks`. Empty for one that shares no launch.
    std::string launch_group{};
    std::vector<Collective> building_blocks{};
    SumOrder sum_order = SumOrder::unknown;

    const std::vector<std::string>& environment_for(Mode mode) const {
      return mode == Mode::nonblocking && is_nonblocking ? nonblocking_environment : environment;
    }
    /// Why an `mpi/` algorithm cannot be forced for a call whose ranks lie on so many nodes.
    std::optional<std::string> refuses(const Call& call, int call_nodes) const;
  };

  /// With its version: `Open MPI 4.1.4`.
  std::string library;
  /// A digest of everything that the library says about how it was built.
  std::string build;
  LibraryFamily family = LibraryFamily::other;
  /// MPICH's device and network modules: `ch4:ucx ofi`.
  std::string device;
  /// The mpirun that belongs to the library.
  std::string launcher;
  std::vector<Entry> entries;
  /// The library's own variables, by their names in the environment.
  std::map<std::string, Variable> variables;
  /// The `NAME=value` variables that a launch needs to force algorithms.
  std::vector<std::string> forcing_environment;
  /// What the untimed pass needs besides. Given it from the start, a runner need not restart.
  std::vector<std::string> observing_environment;
  /// What makes a launch on the machine that gave this catalogue start sooner, and changes nothing
  /// else.
  std::vector<std::string> local_environment;
  /// Why forcing would change the library's own choice; empty if it would not.
  std::string forcing_changes_default;
  /// MPICH's built-in choices, as the JSON text that its library holds; otherwise empty.
  std::string selection_tree;

  bool is_simulated() const { return family == LibraryFamily::simgrid; }
  /// Adds an algorithm of the nonblocking form, to the blocking one of that name if there is one.
  void add_nonblocking(Entry entry);
  /// By a name with or without parameters; null if there is none.
  const Entry* find(Collective collective, std::string_view name) const;
  /// Whether a setting can differ between the cases of one launch.
  bool varies_within_launch(const std::string& setting) const;
};

}  // namespace collscope
