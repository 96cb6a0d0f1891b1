// A summary for a person to read.
#pragma once

#include "results/summary.hpp"

namespace collscope::results {

/// One table for each collective, rank count and so on, with the best algorithm at each size, or
/// with `every_algorithm` all of them; then failures, skips and what limits the figures.
std::string render_overview(const Summary& summary, bool every_algorithm);

/// The overview as text; as CSV or JSON, the whole summary.
std::string render(const Summary& summary, Display display);

}  // namespace collscope::results
