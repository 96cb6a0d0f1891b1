// A query is one byte, followed by numbers in the host's byte order and by texts that start with
// their length. PyTorch has spoken this since version 2.2.
#include "rendezvous/agent_store.hpp"

#include <cstring>

namespace collscope::rendezvous {
namespace {

enum class Query : std::uint8_t { validate = 0, set = 1, get = 3, add = 4, wait = 6 };

template <class Value>
std::string bytes_of(Value value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

AgentStore::AgentStore(Connection connection, Deadline deadline)
    : connection_(std::move(connection)), deadline_(deadline) {
  constexpr std::uint32_t magic_number = 0x3C85F7CE;
  connection_.write(bytes_of(Query::validate) + bytes_of(magic_number));
}

// The store does not answer this, so the key is read back before the connection may close.
void AgentStore::set(const std::string& key, const std::string& value) const {
  connection_.write(bytes_of(Query::set));
  connection_.send(key);
  connection_.send(value);
  get(key);
}

std::string AgentStore::get(const std::string& key) const {
  connection_.write(bytes_of(Query::wait) + bytes_of(std::uint64_t{1}));
  connection_.send(key);
  connection_.read(1, deadline_);
  connection_.write(bytes_of(Query::get));
  connection_.send(key);
  return connection_.receive(deadline_, 1 << 16);
}

std::int64_t AgentStore::increment(const std::string& key) const {
  connection_.write(bytes_of(Query::add));
  connection_.send(key);
  connection_.write(bytes_of(std::int64_t{1}));
  std::int64_t value = 0;
  std::memcpy(&value, connection_.read(sizeof value, deadline_).data(), sizeof value);
  return value;
}

}  // namespace collscope::rendezvous
