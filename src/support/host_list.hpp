// SLURM's bracket syntax for lists of hosts: `n[01-04,7],login1`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace collscope::support {

/// Throws InputError.
std::vector<std::string> expand_host_list(std::string_view text);

/// `n1` for `n1.cluster.org`.
inline std::string short_host_name(const std::string& host) {
  return host.substr(0, host.find('.'));
}

}  // namespace collscope::support
