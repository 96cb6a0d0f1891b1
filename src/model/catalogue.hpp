// What one runner's back ends offer.
#pragma once

#include <array>
#include <map>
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

/// Libraries of one family are controlled in one way.
enum class LibraryFamily { openmpi, mpich, intelmpi, craympich, simgrid, other };
inline constexpr std::array family_names{"openmpi",   "mpich",   "intelmpi",
                                         "craympich", "simgrid", "other"};
inline const char* name_of(LibraryFamily family) {
  return family_names.at(static_cast<std::size_t>(family));
}

struct Catalogue {
  struct Entry {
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
  /// Why forcing would change the library's own choice; empty if it would not.
  std::string forcing_changes_default;
  /// MPICH's built-in choices, as the JSON text that its library holds; otherwise empty.
  std::string selection_tree;

  bool is_simulated() const { return family == LibraryFamily::simgrid; }
  bool can_be_observed() const {
    return family == LibraryFamily::openmpi || family == LibraryFamily::mpich;
  }
  /// By a name with or without parameters; null if there is none.
  const Entry* find(Collective collective, std::string_view name) const;
  /// Whether a setting can differ between the cases of one launch.
  bool varies_within_launch(const std::string& setting) const;
};

}  // namespace collscope
