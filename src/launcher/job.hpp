// A command that torchrun or Kubernetes has started on every node. The first node carries it out.
// On each other node one process stays as an agent, which starts that node's ranks of each launch.
#pragma once

#include <functional>

namespace collscope::launcher {

bool is_in_job();

/// Calls `command` on the first node, and returns its exit code on every node. It must not throw.
/// The further workers that torchrun starts on a node return at once.
int run_in_job(const std::function<int()>& command);

}  // namespace collscope::launcher
