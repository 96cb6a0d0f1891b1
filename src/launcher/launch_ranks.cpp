#include "launcher/launch_ranks.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fmt/format.h>

#include "host/environment.hpp"
#include "launcher/local_ranks.hpp"
#include "rendezvous/rendezvous.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"

namespace collscope::launcher {
namespace {

using namespace std::chrono_literals;
using rendezvous::after;

constexpr int node_lost_status = support::ordered_exit_offset + support::exit_stopped;

// A node other than the first, for the time of one launch.
class RemoteRanks {
 public:
  RemoteRanks(int node, int descriptor, const NodeOrder& order)
      : node_(node), agent_(descriptor), launch_(order.launch) {
    talk([&] { agent_.send(nlohmann::json{{"start", order}}.dump()); });
  }

  // An earlier launcher that was killed may have left an answer unread.
  std::optional<int> poll() {
    talk([&] {
      while (!status_ && agent_.is_readable_by(after({}))) {
        const auto answer = nlohmann::json::parse(agent_.receive(after(10s)));
        if (answer.at("launch") != launch_) continue;
        fmt::print(stderr, "{}", answer.at("output").get<std::string>());
        status_ = answer.at("status");
      }
    });
    return status_;
  }

  void ask_to_end() {
    if (!status_) talk([&] { agent_.send(nlohmann::json{{"stop", launch_}}.dump()); });
  }

  bool is_lost() const { return is_lost_; }

 private:
  template <class Talk>
  void talk(Talk with_agent) {
    try {
      with_agent();
    } catch (const rendezvous::ConnectionError& error) {
      fmt::print(stderr, "error: {}: {}\n", rendezvous::lost_connection("node", node_),
                 error.what());
      status_ = node_lost_status;
      is_lost_ = true;
    }
  }

  int node_;
  rendezvous::Connection agent_;
  std::string launch_;
  std::optional<int> status_;
  bool is_lost_ = false;
};

std::vector<int> inherited_agents() {
  std::vector<int> descriptors;
  for (const std::string& word :
       support::split(host::environment_variable(agents_variable).value_or(""), ',')) {
    if (word.empty()) continue;
    descriptors.push_back(std::stoi(word));
    fcntl(descriptors.back(), F_SETFD, FD_CLOEXEC);
  }
  return descriptors;
}

NodeOrder order_for_first_node(const LaunchArguments& arguments) {
  const int here = arguments.ranks_per_node > 0
                       ? std::min(arguments.ranks_per_node, arguments.ranks)
                       : arguments.ranks;
  const std::string address =
      here == arguments.ranks ? "127.0.0.1"
                              : host::environment_variable(address_variable).value_or("127.0.0.1");
  NodeOrder order{rendezvous::random_key(),
                  arguments.ranks,
                  0,
                  here,
                  address,
                  rendezvous::Listener({address, 0}).own_endpoint().port,
                  arguments.binding,
                  {},
                  arguments.command};
  for (const std::string& name : arguments.variables) {
    if (const auto value = host::environment_variable(name.c_str()))
      order.environment.push_back(fmt::format("{}={}", name, *value));
  }
  return order;
}

}  // namespace

int launch_ranks(const LaunchArguments& arguments) {
  const std::vector<int> agents = inherited_agents();
  const NodeOrder first = order_for_first_node(arguments);
  const int nodes = (first.ranks + first.local_ranks - 1) / first.local_ranks;
  if (nodes > std::ssize(agents) + 1) {
    throw InputError(
        fmt::format("the launch needs {} nodes, and there {}; start collscope with torchrun on "
                    "each, or inside a "
                    "SLURM job",
                    nodes, agents.empty() ? "is one" : fmt::format("are {}", agents.size() + 1)));
  }
  host::StopSignals signals;
  std::vector<RemoteRanks> remote;
  for (int node = 1; node < nodes; ++node) {
    NodeOrder order = first;
    order.first_rank = node * first.local_ranks;
    order.local_ranks = std::min(first.local_ranks, first.ranks - order.first_rank);
    remote.emplace_back(node, agents[node - 1], order);
  }
  LocalRanks local(first, STDOUT_FILENO, STDERR_FILENO);
  rendezvous::Deadline end_of_grace = rendezvous::never;
  // A node that no longer answers must not keep the launcher beyond the time that it is given.
  rendezvous::Deadline end_of_waiting = rendezvous::never;
  for (;;) {
    const std::optional<int> here = local.poll();
    int status = here.value_or(0);
    bool have_all_ended = here.has_value();
    for (RemoteRanks& node : remote) {
      const std::optional<int> there = node.poll();
      status = more_telling(status, there.value_or(0));
      have_all_ended = have_all_ended && there;
    }
    // However the remaining ranks have ended, the case that they ran is not to blame.
    if (std::ranges::any_of(remote, &RemoteRanks::is_lost)) status = node_lost_status;
    if (have_all_ended || after({}) > end_of_waiting)
      return signals.received() ? 128 + SIGTERM : status;
    if (status != 0) end_of_grace = std::min(end_of_grace, after(1s));
    if ((signals.received() || after({}) > end_of_grace) && end_of_waiting == rendezvous::never) {
      end_of_waiting = after(8s);
      local.ask_to_end();
      for (RemoteRanks& node : remote) node.ask_to_end();
    }
    signals.wait(here ? 5ms : 250ms);
  }
}

}  // namespace collscope::launcher
