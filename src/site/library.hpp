// The MPI libraries of this machine, each reached through a runner that was built with it.
#pragma once

#include <collscope/error.hpp>

#include "config/site_config.hpp"
#include "host/process.hpp"
#include "model/catalogue.hpp"

namespace collscope::site {

/// Environment modules could not be loaded. It carries the module system's own message.
class ModuleError : public MachineError {
 public:
  using MachineError::MachineError;
};

struct Launcher {
  /// Which flags it takes. A simulator starts its ranks by itself, and has none.
  config::LauncherConfig description{};
  /// As it was asked for.
  std::string name = "mpirun";
  /// Empty if it was not found.
  fs::path path{};
  std::string plugin{};
  std::vector<std::string> flags{};
  /// Why it cannot start this library's runner; empty if it can.
  std::string mismatch{};
  /// If its name is neither a program nor one that the site describes, those that it does describe.
  std::vector<std::string> known_names{};
  /// It is `collscope --launch-ranks`.
  bool is_builtin = false;
};

struct Library {
  std::string name;
  fs::path runner{};
  /// From its modules and its site file, as in `Command::environment`.
  std::vector<std::string> environment{};
  Catalogue catalogue{};
  Launcher launcher{};

  /// The runner alone, as a job of one rank, whatever job or step this process is in.
  host::Command alone(std::vector<std::string> arguments) const;
  /// Throws MachineError if the launcher is missing, and InputError if it is the wrong one.
  void require_launcher() const;
};

/// Those that have a runner, the default first. Their own values are merged with the site's.
std::vector<config::LibraryConfig> available_libraries(const config::SiteConfig& config);

/// Loads its modules, and asks its runner and its launcher what they are. Throws MachineError.
Library load_library(const config::LibraryConfig& config, const config::SiteConfig& site);

}  // namespace collscope::site
