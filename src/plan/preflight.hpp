// Mistakes that only the MPI library can find.
#pragma once

#include "plan/plan.hpp"

namespace collscope {

/// Loads every user function, and starts the library with every combination of settings. Throws
/// InputError for a function that does not load, or a setting that the library rejects.
void check_with_runners(const Plan& plan, const Site& site);

}  // namespace collscope
