// Users' files that hold algorithms: shared libraries, and MSCCL programs.
#pragma once

#include "schedule/registry.hpp"

namespace collscope::exchange {

bool is_msccl_file(std::string_view file);

/// Registers a file's algorithms, once; nothing for an empty name. Throws InputError.
void load_algorithm_file(const std::string& file);

/// The same for a program, which is named after its file. It may have a flaw.
const RegisteredAlgorithm& load_msccl(const std::string& file);

/// A case's schedules, with its file loaded.
ChosenAlgorithm choose_algorithm(const Case& which);

}  // namespace collscope::exchange
