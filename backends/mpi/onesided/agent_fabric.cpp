// Calls that are posted to an agent. Their buffers lie in the registered memory.
#include <sys/mman.h>

#include <cstdio>

#include "mpi/onesided/agents.hpp"
#include "mpi/onesided/fabric.hpp"

namespace collscope::mpi {
namespace {

// The other ranks could not be told, so the launch ends, and the case is blamed for it.
void require_agent(int code) {
  if (code == COLLSCOPE_AGENT_INVALID) throw std::runtime_error("the agent refused an operation");
  if (code != COLLSCOPE_AGENT_DEAD) return;
  std::fputs("error: the agent of this rank has died\n", stderr);
  std::abort();
}

class AgentFabric final : public Fabric {
 public:
  AgentFabric(std::shared_ptr<Channel> channel, offload::Host& own)
      : host(own), channel_(std::move(channel)) {}

  std::byte* allocate(Count bytes) override {
    const std::uint64_t start = taken_.empty() ? 0 : taken_.rbegin()->second;
    const std::uint64_t end = start + (bytes / page_bytes + 1) * page_bytes;
    if (end > host.mailbox.memory_bytes()) throw std::bad_alloc();
    taken_[start] = end;
    return host.mailbox.memory() + start;
  }

  void release(std::byte* memory, Count /*bytes*/) noexcept override {
    madvise(memory, taken_.extract(address_of(memory)).mapped() - address_of(memory), MADV_REMOVE);
  }

  std::unique_ptr<Access> access(const Call& call, bool with_fences) override;
  std::unique_ptr<Prepared> collective(const Call& call, const Schedule* schedule) override;

  std::uint64_t address_of(const std::byte* memory) const { return memory - host.mailbox.memory(); }
  const Communicator& comm() const { return channel_->communicator(); }

  offload::Host& host;

 private:
  static constexpr Count page_bytes = 1 << 16;
  std::shared_ptr<Channel> channel_;
  std::map<std::uint64_t, std::uint64_t> taken_;
};

class AgentAccess final : public Access {
 public:
  AgentAccess(AgentFabric& fabric, const Call& call)
      : fabric_(fabric), element_bytes_(size_bytes(call.datatype)), remotes_(call.ranks) {}

  void bind(std::byte* exposed) override {
    const std::uint64_t own = fabric_.address_of(exposed);
    check_mpi(MPI_Allgather(&own, 1, MPI_UINT64_T, remotes_.data(), 1, MPI_UINT64_T,
                            fabric_.comm().get()));
  }
  void put(const std::byte* from, int rank, Count count) override {
    post(COLLSCOPE_OP_PUT, rank, remotes_[rank], fabric_.address_of(from), count);
  }
  void get(std::byte* to, int rank, Count first, Count count) override {
    post(COLLSCOPE_OP_GET, rank, fabric_.address_of(to), remotes_[rank] + first * element_bytes_,
         count);
  }
  void complete() override {
    if (!std::exchange(has_posted_, false)) return;
    std::uint64_t ticket = 0;
    require_agent(fabric_.host.post(offload::flush_command, 0, 0, 0, 0, &ticket));
    require_agent(fabric_.host.wait(ticket));
  }

 private:
  void post(std::uint8_t kind, int rank, std::uint64_t to, std::uint64_t from, Count count) {
    has_posted_ = true;
    require_agent(fabric_.host.post(kind, rank, to, from, count * element_bytes_));
  }

  AgentFabric& fabric_;
  Count element_bytes_;
  std::vector<std::uint64_t> remotes_;
  bool has_posted_ = false;
};

class AgentChain final : public SplitCall {
 public:
  AgentChain(AgentFabric& fabric, const Schedule& schedule, const Call& call)
      : fabric_(fabric), source_(schedule, call, fabric.comm().rank()) {}
  ~AgentChain() override {
    if (chain_ != nullptr) fabric_.release(chain_, 0);
  }
  AgentChain(const AgentChain&) = delete;
  AgentChain& operator=(const AgentChain&) = delete;

  Count scratch_bytes() const override { return source_.scratch_bytes(); }

  void bind(const Buffers& buffers) override {
    const std::vector<offload::Link> chain =
        source_.link([&](Buffer it) { return fabric_.address_of(buffers.start_of(it)); },
                     [&](const offload::Landings& own, offload::Landings& theirs) {
                       swap_landings(fabric_.comm().get(), own, theirs);
                     });
    links_ = chain.size();
    chain_ = fabric_.allocate(static_cast<Count>(links_ * sizeof(offload::Link)));
    std::ranges::copy(chain, reinterpret_cast<offload::Link*>(chain_));
  }

  void start(const Buffers& /*buffers*/) override {
    require_agent(fabric_.host.post(offload::chain_command, 0, 0, fabric_.address_of(chain_),
                                    links_, &ticket_));
  }
  void test() override { require_agent(fabric_.host.test(ticket_)); }
  void wait() override { require_agent(fabric_.host.wait(ticket_)); }

 private:
  AgentFabric& fabric_;
  offload::ScheduleChain source_;
  std::byte* chain_ = nullptr;
  std::uint64_t links_ = 0;
  std::uint64_t ticket_ = 0;
};

std::unique_ptr<Access> AgentFabric::access(const Call& call, bool /*with_fences*/) {
  if (call.stride > 1) throw Unsupported("the agent moves contiguous data");
  comm();
  return std::make_unique<AgentAccess>(*this, call);
}

std::unique_ptr<Prepared> AgentFabric::collective(const Call& call, const Schedule* schedule) {
  return std::make_unique<AgentChain>(*this, *schedule, call);
}

}  // namespace

std::unique_ptr<Fabric> make_agent_fabric(std::shared_ptr<Channel> channel, Agents& agents) {
  return std::make_unique<AgentFabric>(std::move(channel), *agents.host());
}

}  // namespace collscope::mpi
