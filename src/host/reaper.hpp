// A process that stands between this one and a child, and sees to it that nothing is left behind.
//
// The reaper adopts whatever the child's family orphans. When the child ends, or the reaper gets
// SIGTERM (as it does when its owner dies, however that happens), it ends them all, and then exits
// with the child's status, or 128 plus its signal.
#pragma once

#include <sys/types.h>

#include <functional>

namespace collscope::host {

/// `become` runs in the child, and does not return. Returns the reaper's id, or -1.
pid_t start_under_reaper(const std::function<void()>& become);

}  // namespace collscope::host
