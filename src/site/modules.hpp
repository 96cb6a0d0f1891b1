// Environment modules (Lmod, or the Tcl ones).
#pragma once

#include <string>
#include <vector>

#include <collscope/error.hpp>

namespace collscope::site {

class ModuleError : public MachineError {
 public:
  using MachineError::MachineError;
};

/// What `module load` changes in the environment, in the form of `Command::environment`. Throws
/// ModuleError with the module system's own message.
std::vector<std::string> load_modules(const std::vector<std::string>& modules);

}  // namespace collscope::site
