// Joins the processes of a job in a star around rank 0. That listens on one address, admits only
// those that show the job's key, and stops listening once all have joined.
#pragma once

#include <vector>

#include "rendezvous/connection.hpp"
#include "rendezvous/job_variables.hpp"

namespace collscope::rendezvous {

class Star {
 public:
  /// Returns once all have joined. Throws MachineError, which names those that have not.
  explicit Star(JobVariables job);

  int rank() const { return job_.rank; }
  int size() const { return job_.size; }
  /// The address by which the others reach this process.
  const std::string& own_address() const { return own_address_; }
  /// Rank 0 has one for every other rank, and these have only that to rank 0.
  const Connection& to(int rank) const { return connections_.at(rank); }

  /// Collective. Gives each rank its text, and returns those that they have for this one.
  std::vector<std::string> exchange(const std::vector<std::string>& texts) const;

 private:
  void admit_all(const Listener& listener);
  void admit(Connection caller);
  void join(const Endpoint& endpoint);
  Connection reach(const std::string& host, int port) const;
  std::string describe_absent() const;

  JobVariables job_;
  Deadline deadline_;
  std::string own_address_;
  std::vector<Connection> connections_;
  int joined_ = 1;
};

/// How every message about a peer that has gone begins.
std::string lost_connection(const std::string& noun, int rank);

}  // namespace collscope::rendezvous
