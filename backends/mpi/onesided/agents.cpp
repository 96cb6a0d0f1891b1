#include "mpi/onesided/agents.hpp"

#include <cstring>
#include <list>

#include <collscope/error.hpp>

#include "support/text.hpp"

namespace collscope::mpi {

// One thread polls its hosts' mailboxes and the other agents in turn, and never blocks.
class AgentLoop {
 public:
  explicit AgentLoop(Agents& agents)
      : agents_(agents),
        comm_(agents.own_kind_.get()),
        hosts_(static_cast<int>(agents.agent_of_.size())) {
    for (auto& [host, mailbox] : agents.mailboxes_) {
      if (agents.agent_of_[host] == agents.own_kind_.rank())
        clients_.try_emplace(host, Client{*mailbox, offload::ChainRun(hosts_)});
    }
  }

  // Hosts close only once all have flushed, so no other agent has anything more to ask.
  void run() {
    const bool has_other_nodes = std::ssize(agents_.mailboxes_) < hosts_;
    for (unsigned idle = 0; !clients_.empty() || !pending_.empty(); offload::pause_after(idle)) {
      bool has_worked = has_other_nodes && poll_network();
      for (auto& [host, client] : clients_) has_worked = step(host, client) || has_worked;
      std::erase_if(clients_, [](const auto& it) { return it.second.is_closed; });
      idle = has_worked ? 0 : idle + 1;
    }
  }

 private:
  struct Client {
    offload::Mailbox& mailbox;
    offload::ChainRun chain;
    bool is_in_chain = false;
    bool is_closed = false;
    Count under_way = 0;
  };
  // What agents tell each other. `link.kind` is `flush_command` for "your put is here".
  struct Notice {
    offload::Link link;
    int origin;
  };
  enum Tag { notice_tag = 10, put_tag, get_tag };
  struct Pending {
    Notice notice;
    std::vector<MPI_Request> requests{};
    std::function<void()> then{};
  };

  bool is_valid(const offload::Link& link, std::uint64_t limit) const {
    const auto is_inside = [&](std::uint64_t start) {
      return start <= limit && link.bytes <= limit - start;
    };
    const auto counters = static_cast<std::uint32_t>(2 * hosts_);
    if (link.kind > COLLSCOPE_OP_COPY || link.rank < 0 || link.rank >= hosts_ ||
        std::max(link.counter, link.remote_counter) > counters)
      return false;
    if (link.kind == COLLSCOPE_OP_SIGNAL || link.kind == COLLSCOPE_OP_AWAIT) return true;
    return is_inside(link.to) && is_inside(link.from) &&
           (link.kind != COLLSCOPE_OP_REDUCE ||
            (is_inside(link.right) && link.datatype <= COLLSCOPE_FLOAT8_E5M2 &&
             link.op <= COLLSCOPE_BXOR &&
             is_defined_on(static_cast<Op>(link.op), static_cast<Datatype>(link.datatype))));
  }

  bool start_chain(Client& client, const offload::Link& command) const {
    const std::uint64_t limit = client.mailbox.memory_bytes();
    if (command.from > limit || command.from % alignof(offload::Link) != 0 ||
        command.bytes > (limit - command.from) / sizeof(offload::Link))
      return false;
    const std::span chain(
        reinterpret_cast<const offload::Link*>(client.mailbox.memory() + command.from),
        command.bytes);
    for (std::size_t i = 0; i < chain.size(); ++i) {
      if (!is_valid(chain[i], limit) || chain[i].after > i ||
          (i > 0 && chain[i].after < chain[i - 1].after))
        return false;
    }
    client.chain.start(chain);
    return true;
  }

  bool step(int host, Client& client) {
    offload::Mailbox& mailbox = client.mailbox;
    const std::optional<offload::Link> command = mailbox.next();
    if (!command ||
        (command->kind >= offload::flush_command && !client.is_in_chain && client.under_way > 0))
      return false;
    if (command->kind == offload::chain_command && !client.is_in_chain)
      client.is_in_chain = start_chain(client, *command);
    if (client.is_in_chain) {
      const bool has_fired = client.chain.advance(
          [&](std::uint32_t it) { return mailbox.counter(it).load(std::memory_order_acquire); },
          [&](const offload::Link& link) { return fire(host, client, link); });
      if (!client.chain.is_done()) return has_fired;
      client.is_in_chain = false;
    } else if (command->kind == offload::close_command) {
      client.is_closed = true;
    } else if (is_valid(*command, mailbox.memory_bytes())) {
      fire(host, client, *command);
    } else if (command->kind != offload::flush_command) {
      mailbox.fail();
    }
    mailbox.retire();
    if (client.is_closed) mailbox.stop_serving();
    return true;
  }

  // Whether it is complete already.
  bool fire(int host, Client& client, const offload::Link& link) {
    std::byte* own = client.mailbox.memory();
    if (link.kind > COLLSCOPE_OP_SIGNAL) {
      offload::do_local_work(link, [own](std::uint64_t address) { return own + address; });
      return true;
    }
    if (const auto near = agents_.mailboxes_.find(link.rank); near != agents_.mailboxes_.end()) {
      std::byte* other = near->second->memory();
      if (link.kind == COLLSCOPE_OP_PUT) std::memmove(other + link.to, own + link.from, link.bytes);
      if (link.kind == COLLSCOPE_OP_GET) std::memmove(own + link.to, other + link.from, link.bytes);
      count_arrival(link);
      return true;
    }
    ++client.under_way;
    const int agent = agents_.agent_of_[link.rank];
    Pending& pending = notify({link, host}, agent);
    if (link.kind == COLLSCOPE_OP_PUT)
      move(MPI_Isend, own + link.from, link.bytes, agent, put_tag, pending);
    if (link.kind == COLLSCOPE_OP_GET) {
      move(MPI_Irecv, own + link.to, link.bytes, agent, get_tag, pending);
      pending.then = [this, host] { complete(host); };
    }
    return false;
  }

  void count_arrival(const offload::Link& link) {
    if (link.kind == COLLSCOPE_OP_GET || link.remote_counter == 0) return;
    agents_.mailboxes_.at(link.rank)
        ->counter(link.remote_counter)
        .fetch_add(1, std::memory_order_release);
  }

  void complete(int host) {
    Client& client = clients_.at(host);
    --client.under_way;
    if (client.is_in_chain) client.chain.complete_one();
  }

  Pending& notify(const Notice& notice, int agent) {
    Pending& pending = pending_.emplace_back(Pending{notice});
    move(MPI_Isend, reinterpret_cast<std::byte*>(&pending.notice), sizeof(Notice), agent,
         notice_tag, pending);
    return pending;
  }

  template <class Start>
  void move(Start start, std::byte* data, std::uint64_t bytes, int agent, int tag,
            Pending& pending) {
    for (std::uint64_t done = 0; done < bytes; done += longest_message_bytes) {
      check_mpi(
          start(data + done,
                static_cast<int>(std::min<std::uint64_t>(bytes - done, longest_message_bytes)),
                MPI_BYTE, agent, tag, comm_, &pending.requests.emplace_back()));
    }
  }

  void answer(const Notice& notice, int agent) {
    const offload::Link& link = notice.link;
    if (link.kind == offload::flush_command) return complete(notice.origin);
    std::byte* memory = agents_.mailboxes_.at(link.rank)->memory();
    Pending& pending = pending_.emplace_back(Pending{notice});
    if (link.kind == COLLSCOPE_OP_GET)
      return move(MPI_Isend, memory + link.from, link.bytes, agent, get_tag, pending);
    if (link.kind == COLLSCOPE_OP_PUT)
      move(MPI_Irecv, memory + link.to, link.bytes, agent, put_tag, pending);
    pending.then = [this, reply = notice, agent]() mutable {
      count_arrival(reply.link);
      reply.link.kind = offload::flush_command;
      notify(reply, agent);
    };
  }

  bool poll_network() {
    int has_notice = 0;
    MPI_Status status;
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, notice_tag, comm_, &has_notice, &status));
    if (has_notice != 0) {
      Notice notice{};
      check_mpi(MPI_Recv(&notice, sizeof notice, MPI_BYTE, status.MPI_SOURCE, notice_tag, comm_,
                         MPI_STATUS_IGNORE));
      answer(notice, status.MPI_SOURCE);
    }
    const std::size_t ended = pending_.remove_if([](Pending& it) {
      int is_done = 0;
      check_mpi(MPI_Testall(static_cast<int>(it.requests.size()), it.requests.data(), &is_done,
                            MPI_STATUSES_IGNORE));
      if (is_done != 0 && it.then) it.then();
      return is_done != 0;
    });
    return has_notice != 0 || ended > 0;
  }

  Agents& agents_;
  MPI_Comm comm_;
  int hosts_;
  std::map<int, Client> clients_;
  std::list<Pending> pending_;
};

Agents::Agents(const Division& division, std::uint64_t memory_bytes)
    : own_kind_(division.everyone, division.own_kind()) {
  const Placement& world = division.placement;
  const std::vector<int>& hosts = division.computing;
  const int count = static_cast<int>(hosts.size());
  std::vector<std::vector<int>> agents_on(world.nodes());
  int number = 0;
  for (const int rank : division.helping()) agents_on[world.node_of(rank)].push_back(number++);
  for (const int host : hosts) {
    const std::vector<int>& near = agents_on[world.node_of(host)];
    agent_of_.push_back(near[world.local_rank(host) % near.size()]);
  }

  const int node = world.node_of(division.everyone.rank());
  std::optional<std::string> complaint;
  const auto attempt = [&](auto action) {
    try {
      action();
    } catch (const MachineError& error) {
      complaint = error.what();
    }
  };
  if (division.computes())
    attempt([&] { host_ = std::make_unique<offload::Host>(count, memory_bytes); });
  MpiTeam neighbours(division.everyone, world.members(node));
  for (int host = 0; host < count; ++host) {
    if (world.node_of(hosts[host]) != node) continue;
    const std::string name =
        neighbours.broadcast(host_ ? host_->mailbox.name() : "", world.local_rank(hosts[host]));
    if (division.computes()) continue;
    attempt([&] {
      mailboxes_[host] = std::make_unique<offload::Mailbox>(count, memory_bytes, name);
      if (agent_of_[host] == own_kind_.rank()) mailboxes_[host]->start_serving();
    });
  }

  if (const auto first = MpiTeam(division.everyone, division.all()).first_complaint(complaint))
    throw Unsupported(*first);
}

void Agents::serve() {
  AgentLoop(*this).run();
}

void Agents::release() {
  std::uint64_t ticket = 0;
  host_->post(offload::flush_command, 0, 0, 0, 0, &ticket);
  host_->wait(ticket);
  check_mpi(MPI_Barrier(own_kind_.get()));
  host_->post(offload::close_command, 0, 0, 0, 0, &ticket);
  host_->wait(ticket);
}

}  // namespace collscope::mpi
