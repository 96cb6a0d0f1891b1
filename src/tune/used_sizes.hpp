// The sizes at which a workload spends its time, which are the ones that its tuning measures.
#pragma once

#include "tune/options.hpp"
#include "tune/search_space.hpp"
#include "workload/demands.hpp"

namespace collscope::tune {

/// Keeps the sizes that take most time, until they make up all but a hundredth of it. Returns
/// the smallest and largest size of each demand if they were dropped. Only the default is timed at
/// those, so that `replay --from` can estimate every call.
std::vector<workload::Demand> drop_minor_sizes(std::vector<workload::Demand>& demands);

/// The sizes to start from: those that matter most, and the ends of each cluster of sizes.
std::vector<Count> sizes_to_measure(const workload::Demand& demand);

std::vector<UsedSizes> used_sizes_of(const std::vector<workload::Demand>& demands);

/// Gives the points of a space their `time_share` and `follows_gap`.
void weigh_points(SearchSpace& space, const std::vector<UsedSizes>& used);

/// The workload's size that is nearest to `bytes`, between the two points around it.
std::optional<Count> used_size_near(const SearchSpace& space, Count bytes,
                                    const std::vector<UsedSizes>& used);

bool covers_used_size(const rules::Rule& rule, const std::vector<UsedSizes>& used);

}  // namespace collscope::tune
