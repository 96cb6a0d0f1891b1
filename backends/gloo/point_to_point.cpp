// `pingpong`, `stream` and `sendrecv`, which docs/point-to-point.md defines.
#include "gloo/collectives.hpp"
#include "model/method.hpp"

namespace collscope::gloo_runtime {
namespace {

class Messages final : public Prepared {
 public:
  Messages(const Mesh& mesh, const Call& call)
      : call_(call),
        rank_(mesh.rank()),
        slots_(Method{}.calls_per_sample(call) + 2),
        transport_(mesh.transport(slots_, Mode::blocking)) {}

  bool is_timed() const override { return rank_ == 0 || !is_between_two(call_.collective); }

  void run(const Buffers& buffers) override {
    run_batch(buffers, call_.collective == Collective::pingpong ? 2 : 1);
  }

  void run_batch(const Buffers& buffers, int calls) override {
    if (call_.collective == Collective::sendrecv) return pass_on(buffers, calls);
    if (rank_ != 0 && rank_ != call_.ranks - 1) return;
    call_.collective == Collective::pingpong ? bounce(buffers, calls) : stream(buffers, calls);
  }

 private:
  executor::TransportMessage message(int number, bool is_send, int peer) const {
    return {.bytes = call_.bytes(), .peer = peer, .number = number, .is_send = is_send};
  }
  int other_end() const { return call_.ranks - 1 - rank_; }

  void pass_on(const Buffers& buffers, int calls) {
    const int ranks = call_.ranks;
    for (int call = 0; call < calls; ++call) {
      if (ranks == 1) {
        std::copy_n(buffers.input, call_.bytes(), buffers.output);  // Gloo has no pair for that.
        continue;
      }
      transport_->send_receive(message(1, true, (rank_ + 1) % ranks), buffers.input,
                               message(0, false, (rank_ + ranks - 1) % ranks), buffers.output);
    }
  }

  void bounce(const Buffers& buffers, int calls) {
    for (int call = 0; call < calls; call += 2) {
      if (rank_ == 0) transport_->send(message(1, true, other_end()), buffers.input);
      transport_->receive(message(0, false, other_end()), buffers.output);
      if (rank_ != 0) transport_->send(message(1, true, other_end()), buffers.input);
    }
  }

  // The sender's time ends with the receiver's answer.
  void stream(const Buffers& buffers, int calls) {
    for (int call = 0; call < calls; ++call) {
      rank_ == 0 ? transport_->start_send(message(call + 1, true, other_end()), buffers.input)
                 : transport_->start_receive(message(call + 1, false, other_end()), buffers.output);
    }
    transport_->wait(1, calls);
    const executor::TransportMessage answer{.peer = other_end(), .is_send = rank_ != 0};
    rank_ == 0 ? transport_->receive(answer, nullptr) : transport_->send(answer, nullptr);
  }

  Call call_;
  int rank_;
  std::vector<executor::TransportMessage> slots_;
  std::unique_ptr<executor::Transport> transport_;
};

}  // namespace

std::unique_ptr<Prepared> prepare_point_to_point(const Mesh& mesh, const Call& call) {
  return std::make_unique<Messages>(mesh, call);
}

}  // namespace collscope::gloo_runtime
