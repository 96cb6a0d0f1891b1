// Hands jobs to the scheduler, and follows them.
#pragma once

#include "driver/jobs/batch_script.hpp"

namespace collscope::driver {

/// Has the scheduler judge every script without queueing any, if it can. Throws InputError with its
/// words, or MachineError if it is not there.
void test_scripts(const std::vector<BatchScript>& scripts,
                  const config::SchedulerConfig& scheduler);

struct SubmittedJob {
  std::string id;
  int nodes = 0;
  /// Within the run directory.
  std::string log;
  std::string scheduler;
  /// From the scheduler, such as `pending (Resources)`; `ended` once it has forgotten the job.
  std::string state{};
  bool is_active = false;
};

/// Saves the scripts in the run, submits them and notes their ids there. Throws MachineError.
std::vector<SubmittedJob> submit_scripts(const std::vector<BatchScript>& scripts,
                                         const config::SchedulerConfig& scheduler,
                                         const JobOptions& options,
                                         const results::RunDirectory& run);

/// Fills in what `given` leaves open from the run's last submission, except for the dependency.
JobOptions with_earlier_options(JobOptions given, const results::RunDirectory& run);

/// All that were submitted for a run, with their present states. Without a `config`, the schedulers
/// are those of COLLSCOPE_SITE or of the site that the run knows by name.
std::vector<SubmittedJob> jobs_of(const results::RunDirectory& run,
                                  const config::SiteConfig* config);
bool any_active(const std::vector<SubmittedJob>& jobs);
/// Returns a run's jobs once none is active, and logs each change of state until then.
std::vector<SubmittedJob> wait_for_jobs(const results::RunDirectory& run,
                                        const config::SiteConfig* config);

}  // namespace collscope::driver
