#include "rendezvous/rendezvous.hpp"

#include <poll.h>
#include <sys/resource.h>

#include <thread>

#include <fmt/format.h>

#include "host/cpus.hpp"
#include "host/environment.hpp"
#include "rendezvous/agent_store.hpp"
#include "support/json_file.hpp"
#include "support/text.hpp"

namespace collscope::rendezvous {
namespace {

using namespace std::chrono_literals;
using support::Json;

std::optional<std::string> chosen_address() {
  const std::string names = host::environment_variable(interface_variable).value_or("");
  if (names.empty()) return std::nullopt;
  return support::at_place(interface_variable,
                           [&] { return address_of_interface(support::split(names, ',')[0]); });
}

// Debian gives a host's own name a loopback address, which other hosts cannot reach.
std::optional<std::string> address_of_master(const std::string& host) {
  std::optional<std::string> address = address_of_host(host);
  if (!address || !is_loopback(*address) || is_loopback(host) || host == "localhost")
    return address;
  return chosen_address().value_or(*address);
}

// A service's name may be known only some time after its pod has started.
template <class Attempt>
auto keep_trying(Deadline deadline, Attempt attempt) {
  for (auto pause = 2ms;; pause = std::min(2 * pause, 500ms)) {
    auto result = attempt();
    if (result || after({}) >= deadline) return result;
    std::this_thread::sleep_for(pause);
  }
}

// Every rank has a socket for every other, and the usual limit is 1024.
void allow_many_sockets() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

template <class Talk>
auto with_rank(const JobVariables& job, int rank, Talk talk) {
  try {
    return talk();
  } catch (const ConnectionError& error) {
    throw MachineError(fmt::format("{}: {}", lost_connection(job.noun, rank), error.what()));
  }
}

}  // namespace

std::string lost_connection(const std::string& noun, int rank) {
  return fmt::format("lost the connection to {} {}", noun, rank);
}

Star::Star(JobVariables job)
    : job_(std::move(job)), deadline_(after(job_.join_timeout)), connections_(job_.size) {
  const std::optional<std::string> chosen = chosen_address();
  own_address_ = chosen.value_or("127.0.0.1");
  if (size() == 1) return;
  allow_many_sockets();
  Endpoint master{"127.0.0.1", job_.has_agent_store ? 0 : job_.master_port};
  if (!job_.has_agent_store || !job_.is_on_one_host) {
    const auto found = keep_trying(deadline_, [&] { return address_of_master(job_.master_host); });
    if (!found)
      throw MachineError(fmt::format("no host is called {}; check MASTER_ADDR", job_.master_host));
    master.address = *found;
  }
  std::optional<Listener> listener;
  if (rank() == 0) master = listener.emplace(master).own_endpoint();
  if (job_.has_agent_store) {
    const Json offer = with_rank(job_, 0, [&] {
      const AgentStore store(reach(job_.master_host, job_.master_port), deadline_);
      // A script may start several programs under one torchrun.
      const std::string name = fmt::format(
          "collscope/offer/{}", store.increment(fmt::format("collscope/starts/{}", rank())));
      if (rank() == 0) store.set(name, Json{master.address, master.port, random_key()}.dump());
      return Json::parse(store.get(name));
    });
    master = {offer.at(0), offer.at(1)};
    job_.key += offer.at(2).get<std::string>();
  }
  listener ? admit_all(*listener) : join(master);
  if (!chosen) own_address_ = listener ? master.address : to(0).own_endpoint().address;
}

Connection Star::reach(const std::string& host, int port) const {
  std::optional<Connection> reached = keep_trying(deadline_, [&]() -> std::optional<Connection> {
    Connection attempt =
        Connection::to({address_of_host(host).value_or(""), port}, std::min(after(5s), deadline_));
    return attempt.is_open() ? std::optional(std::move(attempt)) : std::nullopt;
  });
  if (reached) return std::move(*reached);
  throw MachineError(fmt::format(
      "{} 0 did not answer at {}, port {}, within {} s; check that it runs, and MASTER_ADDR and "
      "MASTER_PORT. If its host knows its own name as a loopback address, set {}",
      job_.noun, host, port, job_.join_timeout.count(), interface_variable));
}

void Star::join(const Endpoint& endpoint) {
  connections_[0] = reach(endpoint.address, endpoint.port);
  const std::string complaint = with_rank(job_, 0, [&] {
    to(0).send(support::to_text(Json{job_.key, rank(), size()}));
    // Rank 0 may have started later, and gives up only after its own timeout.
    return to(0).receive(after(job_.join_timeout + 5s), 1 << 16);
  });
  if (!complaint.empty()) throw MachineError(complaint);
}

// Callers are heard as they speak, so that a silent stranger holds nobody up.
void Star::admit_all(const Listener& listener) {
  std::vector<Connection> callers;
  while (joined_ < size() && after({}) < deadline_) {
    std::vector<pollfd> watched;
    watched.reserve(callers.size() + 1);
    for (const Connection& it : callers) watched.push_back({it.descriptor(), POLLIN, 0});
    watched.push_back({listener.descriptor(), POLLIN, 0});
    poll(watched.data(), watched.size(), 100);
    for (std::size_t i = 0; i < callers.size(); ++i) {
      if (watched[i].revents != 0) admit(std::move(callers[i]));
    }
    if (std::ssize(callers) > size() + 64) callers.erase(callers.begin());
    callers.push_back(listener.accept());
    std::erase_if(callers, [](const Connection& it) { return !it.is_open(); });
  }
  std::string complaint = joined_ == size() ? "" : describe_absent();
  if (const std::string address = listener.own_endpoint().address;
      !complaint.empty() && !job_.is_on_one_host && is_loopback(address)) {
    complaint += fmt::format(". Other hosts cannot reach {}; set {}", address, interface_variable);
  }
  for (int other = 1; other < size(); ++other) {
    if (to(other).is_open()) with_rank(job_, other, [&] { to(other).send(complaint); });
  }
  if (!complaint.empty()) throw MachineError(complaint);
}

void Star::admit(Connection caller) {
  try {
    const Json hello = Json::parse(caller.receive(after(1s), 4096));
    const int other = hello.at(1);
    if (hello.at(0) != Json::parse(support::to_text(job_.key)) || hello.at(2) != size()) {
      return caller.send(fmt::format(
          "MASTER_ADDR and MASTER_PORT lead to another job; give all processes the same command, "
          "WORLD_SIZE and {}, or set another MASTER_PORT",
          key_variable));
    }
    if (other <= 0 || other >= size() || to(other).is_open())
      return caller.send(fmt::format("the job has a {} {} already; check RANK", job_.noun, other));
    connections_[other] = std::move(caller);
    ++joined_;
  } catch (const ConnectionError&) {
    return;  // It is no process of ours.
  } catch (const Json::exception&) {
    return;
  }
}

std::string Star::describe_absent() const {
  std::vector<int> absent;
  for (int other = 1; other < size(); ++other) {
    if (!to(other).is_open()) absent.push_back(other);
  }
  return fmt::format(
      "{}{} {} did not join within {} s; check that all were started, or raise "
      "COLLSCOPE_JOIN_TIMEOUT",
      job_.noun, absent.size() > 1 ? "s" : "", host::format_cpu_list(absent),
      job_.join_timeout.count());
}

std::vector<std::string> Star::exchange(const std::vector<std::string>& texts) const {
  const auto send_all = [&](int other, const std::vector<std::string>& all) {
    with_rank(job_, other, [&] {
      for (const std::string& text : all) to(other).send(text);
    });
  };
  const auto receive_all = [&](int other) {
    std::vector<std::string> all(size());
    with_rank(job_, other, [&] {
      for (std::string& text : all) text = to(other).receive(never);
    });
    return all;
  };
  if (rank() != 0) {
    send_all(0, texts);
    return receive_all(0);
  }
  std::vector<std::vector<std::string>> by_receiver(size());
  for (int sender = 0; sender < size(); ++sender) {
    std::vector<std::string> all = sender == 0 ? texts : receive_all(sender);
    for (int other = 0; other < size(); ++other)
      by_receiver[other].push_back(std::move(all[other]));
  }
  for (int other = 1; other < size(); ++other) send_all(other, by_receiver[other]);
  return by_receiver[0];
}

}  // namespace collscope::rendezvous
