#include "rendezvous/connection.hpp"

#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <vector>

#include <fmt/format.h>

#include "support/text.hpp"

namespace collscope::rendezvous {
namespace {

using Addresses = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Addresses look_up(const std::string& host, int port, int family = AF_UNSPEC) {
  addrinfo hints{};
  hints.ai_family = family;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) found = nullptr;
  return {found, freeaddrinfo};
}

Endpoint endpoint_of(const sockaddr* address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{'0'};
  getnameinfo(address, address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6),
              host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), std::stoi(port.data())};
}

int open_socket(int family) {
  return socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

bool wait_for(int descriptor, short events, Deadline deadline) {
  for (pollfd watched{descriptor, events, 0};;) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (poll(&watched, 1, static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, 60'000))) > 0)
      return true;
    if (left.count() <= 0) return false;
  }
}

void set_option(int descriptor, int level, int name, int value) {
  setsockopt(descriptor, level, name, &value, sizeof value);
}

// A node that loses power closes nothing, so the kernel is made to notice within two minutes.
Connection established(Connection connection) {
  const int descriptor = connection.descriptor();
  set_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  return connection;
}

}  // namespace

std::optional<std::string> address_of_host(const std::string& host) {
  for (const int family : {AF_INET, AF_INET6}) {
    if (const Addresses found = look_up(host, 0, family))
      return endpoint_of(found->ai_addr).address;
  }
  return std::nullopt;
}

std::string address_of_interface(const std::string& name) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) throw MachineError("cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::vector<std::string> others;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* it = first; it != nullptr; it = it->ifa_next) {
      if (it->ifa_addr == nullptr || it->ifa_addr->sa_family != family) continue;
      if (it->ifa_name == name) return endpoint_of(it->ifa_addr).address;
      if (std::ranges::count(others, it->ifa_name) == 0) others.emplace_back(it->ifa_name);
    }
  }
  throw InputError(fmt::format("this host has no interface \"{}\" with an address; {}", name,
                               support::suggest(name, others)));
}

bool is_loopback(const std::string& address) {
  return address.starts_with("127.") || address == "::1";
}

Socket::~Socket() {
  if (is_open()) close(descriptor_);
}

Endpoint Socket::own_endpoint() const {
  sockaddr_storage address{};
  socklen_t length = sizeof address;
  getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &length);
  return endpoint_of(reinterpret_cast<sockaddr*>(&address));
}

bool Socket::is_readable_by(Deadline deadline) const {
  return wait_for(descriptor_, POLLIN, deadline);
}

Connection Connection::to(const Endpoint& endpoint, Deadline deadline) {
  const Addresses found = look_up(endpoint.address, endpoint.port);
  if (!found) return Connection();
  Connection connection(open_socket(found->ai_family));
  const int descriptor = connection.descriptor();
  int error = connect(descriptor, found->ai_addr, found->ai_addrlen) == 0 ? 0 : errno;
  socklen_t length = sizeof error;
  if (error == EINPROGRESS && wait_for(descriptor, POLLOUT, deadline))
    getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &error, &length);
  if (error != 0) return Connection();
  // Where nobody listens yet, TCP can connect a socket to itself.
  const Endpoint own = connection.own_endpoint();
  if (own.port == endpoint.port && own.address == endpoint.address) return Connection();
  return established(std::move(connection));
}

void Connection::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) throw ConnectionError(std::strerror(errno));
    if (sent < 0) wait_for(descriptor(), POLLOUT, never);
    bytes.remove_prefix(std::max<ssize_t>(sent, 0));
  }
}

std::string Connection::read(std::size_t bytes, Deadline deadline) const {
  std::string text(bytes, '\0');
  for (std::size_t done = 0; done < bytes;) {
    if (!is_readable_by(deadline)) throw ConnectionError("it did not answer in time");
    const ssize_t got = recv(descriptor(), text.data() + done, bytes - done, 0);
    if (got == 0) throw ConnectionError("it closed the connection");
    if (got < 0 && errno != EAGAIN && errno != EINTR) throw ConnectionError(std::strerror(errno));
    done += std::max<ssize_t>(got, 0);
  }
  return text;
}

void Connection::send(std::string_view message) const {
  const std::uint64_t length = message.size();
  write(std::string(reinterpret_cast<const char*>(&length), sizeof length).append(message));
}

std::string Connection::receive(Deadline deadline, std::size_t most_bytes) const {
  std::uint64_t length = 0;
  std::memcpy(&length, read(sizeof length, deadline).data(), sizeof length);
  if (length > most_bytes) throw ConnectionError("it speaks another protocol");
  return read(length, deadline);
}

bool Connection::has_ended() const {
  return wait_for(descriptor(), POLLRDHUP, after({}));
}

Listener::Listener(const Endpoint& endpoint) {
  const Addresses found = look_up(endpoint.address, endpoint.port);
  if (found) Socket::operator=(Socket(open_socket(found->ai_family)));
  set_option(descriptor(), SOL_SOCKET, SO_REUSEADDR, 1);
  if (!found || bind(descriptor(), found->ai_addr, found->ai_addrlen) != 0 ||
      listen(descriptor(), SOMAXCONN) != 0) {
    throw MachineError(fmt::format(
        "cannot listen on {}, port {}: {}; {}", endpoint.address, endpoint.port,
        std::strerror(errno),
        errno == EADDRINUSE ? "set another MASTER_PORT" : "MASTER_ADDR must name rank 0's host"));
  }
}

Connection Listener::accept() const {
  return established(
      Connection(accept4(descriptor(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)));
}

}  // namespace collscope::rendezvous
