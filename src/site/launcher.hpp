// Builds a launcher's command line from its description.
#pragma once

#include "site/site.hpp"

namespace collscope::site {

struct LaunchRequest {
  JobShape shape;
  /// `core`, `socket`, `numa` or `none`; empty for the site's choice.
  std::string binding{};
  /// `NAME=value`, for every rank.
  std::vector<std::string> environment{};
  /// The runner's.
  std::vector<std::string> arguments{};
  /// Such ranks are not bound to one core. They bind themselves, beside their GPUs.
  bool uses_gpus = false;
  /// Empty leaves the choice to the launcher.
  std::vector<std::string> hosts{};
};

/// Whether its description can pass `LaunchRequest::hosts` on.
bool can_choose_hosts(const Library& library);

host::Command launcher_command(const Site& site, const Library& library,
                               const LaunchRequest& request);

/// Gives the command as text, without what the library's modules set, which would drown it.
std::string describe_command(const Library& library, host::Command command);

}  // namespace collscope::site
