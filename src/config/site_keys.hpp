// The keys of a site file.
#pragma once

#include "config/document.hpp"
#include "config/site_config.hpp"

namespace collscope::config {

/// Lays one file over `config`: objects merge, other values replace, and null removes. Relative
/// paths start at `directory`. Throws InputError.
void read_site_keys(const Document& document, const fs::path& directory, SiteConfig& config);

}  // namespace collscope::config
