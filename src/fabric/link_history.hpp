// The nodes and uplinks of dated tests, as series for `collscope history`.
#pragma once

#include "analysis/trends.hpp"

namespace collscope::fabric {

/// Throws InputError.
analysis::SeriesSet series_of_links(const std::vector<analysis::DatedRun>& tests);

}  // namespace collscope::fabric
