#include "executor/executor.hpp"

#include <array>
#include <utility>

namespace collscope::executor {
namespace {

class ScheduleExecutor final : public Prepared {
 public:
  ScheduleExecutor(CompiledSchedule schedule, std::unique_ptr<Transport> transport,
                   std::unique_ptr<LocalOps> local)
      : schedule_(std::move(schedule)),
        transport_(std::move(transport)),
        local_(std::move(local)) {}

  Count scratch_bytes() const override { return schedule_.scratch_bytes; }

  void bind(const Buffers& buffers) override {
    for (const TransportMessage& it : schedule_.messages)
      transport_->bind(it, buffers.start_of(it.address.buffer) + it.address.offset);
  }

  void run(const Buffers& buffers) override { execute(begin_, end_, buffers); }

  // The host's clock can time a region on a device only by waiting for it.
  void run_traced(const Buffers& buffers, Tracer& tracer) override {
    const Instruction* next = begin_;
    for (const auto& [region, end] : schedule_.regions) {
      tracer.enter(region);
      execute(next, begin_ + end, buffers);
      local_->synchronize();
      next = begin_ + end;
    }
    execute(next, end_, buffers);
    local_->synchronize();
  }

  void start(const Buffers& buffers) override {
    if (schedule_.is_blocking) return run(buffers);
    buffers_ = buffers;
    next_ = begin_;
    advance();
  }

  void test() override {
    while (next_ != end_ && transport_->test(next_->message, static_cast<int>(next_->count))) {
      ++next_;
      advance();
    }
  }

  void wait() override { execute(std::exchange(next_, end_), end_, buffers_); }

 private:
  using Code = Instruction::Code;

  // Runs up to the next instruction that would block.
  void advance() {
    const Instruction* first = next_;
    while (next_ != end_ && next_->code != Code::wait) ++next_;
    execute(first, next_, buffers_);
  }

  [[gnu::always_inline]] void execute(const Instruction* it, const Instruction* end,
                                      const Buffers& buffers) {
    const std::array bases{const_cast<std::byte*>(buffers.input), buffers.output, buffers.scratch};
    const auto at = [&](Address a) { return bases[static_cast<std::size_t>(a.buffer)] + a.offset; };
    for (; it != end; ++it) {
      const TransportMessage* message = schedule_.messages.data() + it->message;
      switch (it->code) {
        case Code::send:
          transport_->send(*message, at(message->address));
          break;
        case Code::receive:
          transport_->receive(*message, at(message->address));
          break;
        case Code::send_receive:
          transport_->send_receive(message[1], at(message[1].address), *message,
                                   at(message->address));
          break;
        case Code::start_send:
          transport_->start_send(*message, at(message->address));
          break;
        case Code::start_receive:
          transport_->start_receive(*message, at(message->address));
          break;
        case Code::wait:
          transport_->wait(it->message, static_cast<int>(it->count));
          break;
        case Code::reduce:
          local_->reduce(at(it->to), at(it->left), at(it->right), it->count);
          break;
        case Code::copy:
          local_->copy(at(it->to), at(it->left), it->count);
          break;
        case Code::finish:
          local_->finish(buffers);
          break;
        case Code::synchronize:
          local_->synchronize();
          break;
      }
    }
  }

  const CompiledSchedule schedule_;
  const Instruction* begin_ = schedule_.instructions.data();
  const Instruction* end_ = begin_ + schedule_.instructions.size();
  std::unique_ptr<Transport> transport_;
  std::unique_ptr<LocalOps> local_;
  // A call that has been started is held up at `next_`, which is a wait.
  const Instruction* next_ = end_;
  Buffers buffers_;
};

}  // namespace

std::unique_ptr<Prepared> make_executor(CompiledSchedule schedule,
                                        std::unique_ptr<Transport> transport,
                                        std::unique_ptr<LocalOps> local) {
  return std::make_unique<ScheduleExecutor>(std::move(schedule), std::move(transport),
                                            std::move(local));
}

}  // namespace collscope::executor
