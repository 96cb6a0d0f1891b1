// Puts a tuning in force for all of a site's users, and takes it back.
#pragma once

#include "config/site_config.hpp"

namespace collscope::tune {

struct DeployOptions {
  std::string tuning;
  /// A directory of MODULEPATH, or empty.
  std::string modulefiles;
  std::string name = "collscope-tuning";
  bool no_preload = false;
  /// Open MPI's file of parameters. It is empty for the installation's own.
  std::optional<std::string> library_config;
};

/// Both return what they did, as sentences. They throw InputError and MachineError.
std::string deploy(const DeployOptions& options, const config::SiteConfig& config);
std::string undo_deployment(const DeployOptions& options);

}  // namespace collscope::tune
