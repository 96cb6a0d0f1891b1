// What the environment tells a process about a job that has no MPI.
#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace collscope::rendezvous {

/// A secret that all processes of a job have. Without it, the job is known by public facts.
inline constexpr const char* key_variable = "COLLSCOPE_JOB_KEY";
/// PyTorch's variable for the network interface, of whose list the first is taken.
inline constexpr const char* interface_variable = "GLOO_SOCKET_IFNAME";

struct JobVariables {
  int rank = 0;
  int size = 1;
  std::string master_host = "127.0.0.1";
  int master_port = 0;
  /// That port belongs to the store of torchrun's agent, and so is not free for rank 0.
  bool has_agent_store = false;
  bool is_on_one_host = false;
  /// What a process must show in order to join.
  std::string key{};
  std::chrono::seconds join_timeout{};
  /// What messages call one of the processes.
  std::string noun = "rank";
};

/// Whether RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT are all set.
bool has_torch_variables();

/// From those four, or else from srun's. With neither, the process is alone. Throws InputError.
JobVariables read_job_variables();

/// A variable that holds a number within these bounds, if it is set. Throws InputError.
std::optional<int> number_variable(const char* name, int least, int most);

/// Takes the variables of torchrun out of the environment, so that children do not join its job.
void forget_torch_variables();

/// 128 random bits, as text.
std::string random_key();

}  // namespace collscope::rendezvous
