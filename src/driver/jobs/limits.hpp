// Checks a job against the limits that a site file describes.
#pragma once

#include "config/site_config.hpp"

namespace collscope::driver {

struct TimeNeed {
  /// With less, the job is not expected to finish.
  std::int64_t least_ns;
  std::int64_t wanted_ns;
};

struct Admission {
  /// Empty if the site file has none.
  std::string qos;
  std::int64_t time_ns;
};

/// Throws InputError with the limit, and what to do about it.
Admission admit(const config::SiteConfig& config, int nodes, TimeNeed time);

}  // namespace collscope::driver
