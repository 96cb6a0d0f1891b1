// The patterns by which users name algorithms, as far as they can be read without a library.
#pragma once

#include <optional>

#include "model/algorithm_name.hpp"
#include "schedule/registry.hpp"
#include "support/files.hpp"

namespace collscope::config {

/// Splits at the commas between patterns, and not at those between a parameter's values.
std::vector<std::string> split_patterns(const std::string& text);

/// A pattern's part before the executor, if that names MSCCL programs.
std::optional<std::string> programs_in(const AlgorithmName& name);

/// The files that match, in `directory` or else in the current one. Throws InputError for none.
std::vector<std::string> locate_programs(const std::string& pattern, const fs::path& directory);

/// The MSCCL programs among the patterns, loaded. Throws InputError.
std::vector<const RegisteredAlgorithm*> programs_named(const std::vector<std::string>& patterns,
                                                       const fs::path& directory);

}  // namespace collscope::config
