#pragma once

#include <ostream>

#include "results/history.hpp"

namespace collscope::results {

/// Streams every sample of a run as CSV, with warm-up and outliers flagged. Returns a warning for
/// each damaged sample file.
std::vector<std::string> export_samples(const RunDirectory& run, std::ostream& out);
/// Only the warnings. To stay quick, it reads 128 MiB of samples, and of the rest checks only that
/// they are there.
std::vector<std::string> check_samples(const RunDirectory& run, const History& history);

}  // namespace collscope::results
