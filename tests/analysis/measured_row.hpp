#pragma once

#include "results/summary.hpp"

namespace collscope::analysis {

/// An allreduce on four ranks, whose launches lie within a thousandth of `median_ns`.
inline results::Row measured_row(const std::string& algorithm, double median_ns, int launches = 6,
                                 Count count = 256) {
  results::Row row{.which = {{.ranks = 4, .count = count}, algorithm}, .status = Status::ok};
  results::Estimate& estimate = row.estimate.emplace(results::Estimate{});
  estimate.launches = launches;
  estimate.median_ns = median_ns;
  for (int launch = 0; launch < launches; ++launch) {
    estimate.launch_medians_ns.push_back(median_ns * (1 + (launch - launches / 2.0) / 5000));
  }
  return row;
}

}  // namespace collscope::analysis
