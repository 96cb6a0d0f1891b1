// Mistakes that only the MPI library can find.
#pragma once

#include "plan/plan.hpp"

namespace collscope::plan {

/// Loads every user function, and starts the library with every combination of settings. Throws
/// InputError for a function that does not load, or a setting that the library rejects.
void check_with_runners(const Plan& plan, const site::Site& site);

}  // namespace collscope::plan
