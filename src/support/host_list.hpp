// SLURM's bracket syntax for lists of hosts: `n[01-04,7],login1`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace collscope::support {

/// Throws InputError.
std::vector<std::string> expand_host_list(std::string_view text);

}  // namespace collscope::support
