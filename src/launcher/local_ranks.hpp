// The ranks of one launch that run on this node.
#pragma once

#include <deque>

#include "host/process.hpp"
#include "rendezvous/connection.hpp"
#include "support/json_file.hpp"

namespace collscope::launcher {

/// What the first node tells each node about a launch.
struct NodeOrder {
  /// Also the key with which the launch's ranks join.
  std::string launch;
  int ranks = 1;
  int first_rank = 0;
  int local_ranks = 0;
  std::string master_address;
  int master_port = 0;
  /// `core`, `socket`, `numa`, or anything else for none.
  std::string binding;
  std::vector<std::string> environment;
  /// The runner, and its arguments.
  std::vector<std::string> command;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeOrder, launch, ranks, first_rank, local_ranks,
                                   master_address, master_port, binding, environment, command)

/// Of two exit statuses, the one that says more about why a launch failed. When a rank dies of a
/// signal, the others only report that they have lost it.
int more_telling(int status, int other);

class LocalRanks {
 public:
  /// Starts them. Their standard output and error go to the two descriptors.
  LocalRanks(const NodeOrder& order, int output, int errors);
  ~LocalRanks() { ask_to_end(); }
  LocalRanks(const LocalRanks&) = delete;
  LocalRanks& operator=(const LocalRanks&) = delete;

  /// The exit status once all have ended. Soon after one fails, the others are asked to.
  std::optional<int> poll();
  /// How they end after this does not count.
  void ask_to_end();

 private:
  int first_rank_;
  int errors_;
  std::deque<host::Process> processes_;
  std::vector<bool> has_ended_;
  int status_ = 0;
  bool is_ending_ = false;
  rendezvous::Deadline end_of_grace_ = rendezvous::never;
};

}  // namespace collscope::launcher
