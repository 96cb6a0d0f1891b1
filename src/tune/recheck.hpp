// `tune --recheck`: runs the current checks on a stored tuning, and writes it again.
#pragma once

#include "config/site_config.hpp"
#include "formats/rules/decision_table.hpp"
#include "tune/options.hpp"

namespace collscope::tune {

/// Reads the tuning in `source`, and writes what is safe of it into `target`, which may be the same
/// directory. It times nothing, so no runner-up replaces a rule. Throws InputError and
/// MachineError.
rules::DecisionTable recheck_tuning(const fs::path& source, const fs::path& target,
                                    const config::SiteConfig& config, const TuningOptions& options,
                                    std::int64_t timeout_ns);

}  // namespace collscope::tune
