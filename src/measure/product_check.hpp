#pragma once

#include <optional>

#include "measure/expectation.hpp"

namespace collscope::measure {

/// Freivalds' check of a rank's rows of `spmm`: C x against A (B x), in exact arithmetic. No entry
/// of x is 0, so one wrong element always shows.
std::optional<std::string> find_wrong_product(const Call& call, int rank,
                                              const Expectation& expected, const float* product);

}  // namespace collscope::measure
