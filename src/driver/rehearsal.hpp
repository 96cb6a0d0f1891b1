// A short run on two nodes that tries every library, setting and family of an experiment once.
#pragma once

#include "driver/prepare.hpp"
#include "site/doctor/finding.hpp"

namespace collscope::driver {

/// Runs it in this allocation or on this machine. Outside an allocation, a site that has a queue
/// gets a job, which it waits for. With `dry_run`, it gives that job's script to `print` instead.
/// Throws InputError, also if the experiment itself could not be queued.
site::Findings rehearse(RunOptions options, const std::function<void(const std::string&)>& print);

}  // namespace collscope::driver
