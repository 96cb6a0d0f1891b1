// Finds the program that starts a library's ranks, and the description that fits it.
#pragma once

#include "site/library.hpp"

namespace collscope::site {

/// Sets the library's launcher, and adds what that needs to its environment.
void find_launcher(const config::LibraryConfig& config, const config::SiteConfig& site,
                   Library& library);

}  // namespace collscope::site
