// The site and the experiment that `collscope init` writes.
#pragma once

#include "site/slurm.hpp"

namespace collscope::site {

/// Empty values are left out, and so inherited.
struct SiteAnswers {
  std::string name{};
  std::string base{};
  std::string launcher{};
  std::string modules{};
  std::string partition{};
  std::string account{};
  std::string qos{};
};

/// What this machine suggests. The name and the base come from SLURM's name for the cluster.
SiteAnswers suggest_answers(const SlurmPartitions& partitions);

/// `partitions` are described unless the base does that.
std::string write_site_file(const SiteAnswers& answers, const SlurmPartitions& partitions);
/// A short survey that fits the site file's partition, or else this machine.
std::string write_first_experiment(const config::SiteConfig& config,
                                   const std::vector<std::string>& libraries);

}  // namespace collscope::site
