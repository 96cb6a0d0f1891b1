#include "shm/posted_call.hpp"

#include <fmt/format.h>

#include "cpu/copy.hpp"
#include "support/units.hpp"

namespace collscope::shm {
namespace {

class PostedCall final : public SplitCall {
 public:
  PostedCall(Mailbox& mailbox, const Call& call, std::function<void()> idle)
      : mailbox_(mailbox),
        result_(call, mailbox.rank()),
        layout_(layout_of(call.problem(), mailbox.rank())),
        element_bytes_(size_bytes(call.datatype)),
        waiter_(std::move(idle)),
        inputs_(mailbox.size()),
        found_(mailbox.size()) {}

  void start(const Buffers& buffers) override {
    const auto at = [&](const Range& range) {
      return buffers.start_of(range.buffer) + range.offset * element_bytes_;
    };
    number_ = mailbox_.start();
    const Count bytes = result_.input_bytes(mailbox_.rank());
    std::byte* slot = mailbox_.claim(number_, bytes);
    if (slot == nullptr) throw std::logic_error("an earlier call is still under way");
    if (bytes > 0) cpu::copy_to_shared(slot, at(layout_.input), bytes);
    mailbox_.post(number_, 0);
    output_ = layout_.output.buffer == Buffer::output ? at(layout_.output) : nullptr;
    found_ = 0;
  }
  void test() override { try_to_finish(); }
  void wait() override {
    waiter_.until([&] { return try_to_finish(); });
  }

 private:
  bool try_to_finish() {
    if (found_ == mailbox_.size()) return true;
    for (; found_ < mailbox_.size(); ++found_) {
      inputs_[found_] = mailbox_.find(number_, found_, result_.input_bytes(found_)).input;
      if (inputs_[found_] == nullptr) return false;
    }
    if (output_ != nullptr) result_.write(output_, inputs_);
    mailbox_.finish(number_);
    return true;
  }

  Mailbox& mailbox_;
  PostedResult result_;
  Layout layout_;
  Count element_bytes_;
  Waiter waiter_;
  std::vector<const std::byte*> inputs_;
  int found_;
  std::uint64_t number_ = 0;
  std::byte* output_ = nullptr;
};

}  // namespace

Refusal refuse_posting(const Call& call, const ShmChoice& choice) {
  if (Refusal reason = refuse_split_form(call.collective, choice)) return reason;
  if (call.bytes() <= Mailbox::most_bytes) return std::nullopt;
  return fmt::format("shm/* has {} calls only up to {}", name_of(call.mode),
                     support::format_size(Mailbox::most_bytes));
}

PostedResult::PostedResult(const Call& call, int rank)
    : root_(call.root),
      bytes_(call.bytes()),
      block_bytes_(bytes_ / call.ranks),
      has_one_input_(call.collective == Collective::bcast ||
                     call.collective == Collective::scatter),
      has_block_inputs_(call.collective == Collective::allgather ||
                        call.collective == Collective::gather),
      end_(call.ranks),
      length_(has_blocks(call.collective) ? block_bytes_ : bytes_),
      element_bytes_(size_bytes(call.datatype)) {
  const Collective collective = call.collective;
  if (reduces(collective)) kernel_ = cpu::reduce_kernel(call.datatype, call.op);
  if (has_blocks(collective) && !has_block_inputs_) offset_ = rank * block_bytes_;
  if (is_scan(collective)) end_ = collective == Collective::scan ? rank + 1 : rank;
  if (has_one_input_) end_ = (first_ = root_) + 1;
  const bool only_sends = collective == Collective::bcast
                              ? rank == root_
                              : has_root(collective) && !has_one_input_ && rank != root_;
  if (only_sends || length_ == 0) end_ = first_;
  output_bytes_ = length_ * (kernel_ != nullptr ? std::min(end_, 1) : end_ - first_);
}

void PostedResult::write(std::byte* output, std::span<const std::byte* const> inputs) const {
  if (kernel_ != nullptr && end_ > 1) {
    const std::byte* so_far = inputs[0] + offset_;
    for (int rank = 1; rank < end_; ++rank, so_far = output)
      kernel_(output, so_far, inputs[rank] + offset_, length_ / element_bytes_);
    return;
  }
  for (int rank = first_; rank < end_; ++rank, output += length_)
    cpu::copy_from_shared(output, inputs[rank] + offset_, length_);
}

std::unique_ptr<Prepared> prepare_posted(Mailbox& mailbox, const Call& call,
                                         std::function<void()> idle) {
  return std::make_unique<PostedCall>(mailbox, call, std::move(idle));
}

}  // namespace collscope::shm
