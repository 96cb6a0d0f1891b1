#pragma once

#include <optional>

#include "measure/exact_data.hpp"

namespace collscope {

/// Freivalds' check of a rank's rows of `spmm`: C x against A (B x), in whole numbers. No entry of
/// x is 0, so one wrong element always shows.
std::optional<std::string> find_wrong_product(const Call& call, int rank, const ExactData& data,
                                              const float* product);

}  // namespace collscope
