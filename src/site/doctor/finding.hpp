// What `collscope doctor` looks at.
#pragma once

#include "site/site.hpp"

namespace collscope::site {

struct Finding {
  enum class Level {
    ok,
    warning,  ///< it bears on the figures
    problem,  ///< a run would fail, or measure something else than the user thinks
  };

  std::string subject;
  Level level = Level::ok;
  std::string text;
  std::string remedy{};
};

using Findings = std::vector<Finding>;

/// Each library's runner, its launcher, a launch of two ranks and their binding, and the variables
/// of the user's environment that the libraries would read.
Findings examine_libraries(const config::SiteConfig& config);
/// The timer and the sources of noise. `root` holds /proc and /sys.
Findings examine_machine(const fs::path& root = "/");

}  // namespace collscope::site
