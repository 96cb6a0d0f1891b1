// A client of the key-value store that torchrun's agent serves, which is c10d's TCPStore.
#pragma once

#include "rendezvous/connection.hpp"

namespace collscope::rendezvous {

/// Every function throws ConnectionError.
class AgentStore {
 public:
  AgentStore(Connection connection, Deadline deadline);

  void set(const std::string& key, const std::string& value) const;
  /// Waits until the key is set.
  std::string get(const std::string& key) const;
  /// Adds one to a counter that starts at zero, and returns its new value.
  std::int64_t increment(const std::string& key) const;

 private:
  Connection connection_;
  Deadline deadline_;
};

}  // namespace collscope::rendezvous
