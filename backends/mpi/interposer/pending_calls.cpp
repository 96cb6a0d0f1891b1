#include "mpi/interposer/pending_calls.hpp"

#include <atomic>
#include <list>

#include "cpu/copy.hpp"
#include "mpi/executors/generalized_request.hpp"
#include "mpi/interposer/spillway.hpp"
#include "mpi/interposer/staging.hpp"

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the requests end in other functions
namespace collscope::interposer {
namespace {

class PendingCall {
 public:
  PendingCall(SplitArguments arguments, int ranks) : arguments_(std::move(arguments)) {
    inputs_.reserve(ranks);
  }

  MPI_Request request() const { return request_.handle(); }

  // A rank whose two counts disagree posts nothing, under a fingerprint that fails the call on all.
  void post(const std::shared_ptr<PostOffice>& office) {
    office_ = office;
    shm::Mailbox& mailbox = office->mailbox;
    const Operand& input = *arguments_.input;
    const Count bytes = arguments_.result.input_bytes(mailbox.rank());
    const Count output_bytes = (*arguments_.output).bytes();
    const bool is_sound = input.bytes() == bytes &&
                          (output_bytes == 0 || output_bytes >= arguments_.result.output_bytes());
    const std::uint64_t fingerprint = arguments_.fingerprint + (is_sound ? 0 : 1);
    number_ = mailbox.start();
    std::byte* slot = mailbox.claim(number_, bytes);
    if (slot == nullptr) own_letter_ = std::make_shared<SpilledLetter>(bytes);
    std::byte* to = slot != nullptr ? slot : own_letter_->input();
    if (is_sound && input.is_contiguous()) {
      cpu::copy_to_shared(to, static_cast<const std::byte*>(input.data), bytes);
    } else if (is_sound) {
      input.pack(to, arguments_.self);
    }
    if (slot != nullptr) return mailbox.post(number_, fingerprint);
    own_letter_->head() = {office->id, number_, fingerprint, office->members[mailbox.rank()]};
    send_spilled(own_letter_, office->members);
  }

  void gather(decltype(MPI_Iallgather)* iallgather, MPI_Comm comm, int ranks) {
    const Operand& input = *arguments_.input;
    const auto bytes = static_cast<int>(input.bytes());
    gathered_.resize(static_cast<std::size_t>(input.bytes() * ranks));
    for (int rank = 0; rank < ranks; ++rank) inputs_.push_back(&gathered_[rank * input.bytes()]);
    mpi::check_mpi(iallgather(input.data, bytes, MPI_BYTE, gathered_.data(), bytes, MPI_BYTE, comm,
                              &gathering_));
  }

  bool try_to_finish() {
    if (!(office_ ? has_all_letters() : has_gathered())) return false;
    const Operand& output = *arguments_.output;
    if (code_ == MPI_SUCCESS && output.bytes() > 0 && arguments_.result.output_bytes() > 0) {
      const Ends ends{.output = output};
      const StagedBuffers buffers(ends, 0, arguments_.self);
      arguments_.result.write(buffers.get().output, inputs_);
      buffers.deliver();
    }
    if (office_) office_->mailbox.finish(number_);
    if (code_ != MPI_SUCCESS) tell_user("error: the ranks of a nonblocking call disagree about it");
    request_.complete(code_);
    return true;
  }

 private:
  bool has_gathered() {
    int flag = 0;
    mpi::check_mpi(MPI_Test(&gathering_, &flag, MPI_STATUS_IGNORE));
    return flag != 0;
  }

  bool has_all_letters() {
    const shm::Mailbox& mailbox = office_->mailbox;
    if (mailbox.next_to_finish() != number_) return false;
    for (auto rank = static_cast<int>(inputs_.size()); rank < mailbox.size(); ++rank) {
      shm::Mailbox::Letter letter =
          mailbox.find(number_, rank, arguments_.result.input_bytes(rank));
      if (letter.input == nullptr) {
        std::shared_ptr<SpilledLetter> spilled =
            rank == mailbox.rank() ? own_letter_
                                   : take_spilled(office_->id, number_, office_->members[rank]);
        if (!spilled) return false;
        letter = {spilled->input(), spilled->head().fingerprint};
        spilled_.push_back(std::move(spilled));
      }
      if (letter.fingerprint != arguments_.fingerprint) code_ = MPI_ERR_TRUNCATE;
      inputs_.push_back(letter.input);
    }
    return true;
  }

  SplitArguments arguments_;
  std::vector<const std::byte*> inputs_;
  int code_ = MPI_SUCCESS;
  mpi::GeneralizedRequest request_;

  std::shared_ptr<PostOffice> office_;
  std::uint64_t number_ = 0;
  std::shared_ptr<SpilledLetter> own_letter_;
  std::vector<std::shared_ptr<SpilledLetter>> spilled_;

  std::vector<std::byte> gathered_;
  MPI_Request gathering_ = MPI_REQUEST_NULL;
};

// MPI may call back into the application under a lock of its own, so no thread ever waits for one
// that is calling MPI. The mutex guards the two members after it, and the flag the rest.
struct PendingCalls {
  std::atomic<Count> count;
  std::mutex mutex;
  std::list<PendingCall> started;
  std::vector<MPI_Request> requests;
  std::atomic<bool> is_advancing;
  std::list<PendingCall> adopted;
  unsigned rounds = 0;
} pending;

template <class Begin>
MPI_Request start_pending(const SplitArguments& arguments, int ranks, Begin begin) {
  std::list<PendingCall> fresh;
  begin(fresh.emplace_back(arguments, ranks));
  MPI_Request request = fresh.back().request();
  const std::lock_guard lock(pending.mutex);
  pending.started.splice(pending.started.end(), fresh);
  pending.requests.push_back(request);
  ++pending.count;
  return request;
}

}  // namespace

KeptOperand::KeptOperand(const Operand& operand) : operand_(operand) {
  if (operand.count == 0 || operand.facts.is_dense) return;
  // A duplicate would get the application's attributes.
  mpi::check_mpi(MPI_Type_contiguous(1, operand.type, &operand_.type));
  MPI_Type_commit(&operand_.type);
  type_.reset(new MPI_Datatype(operand_.type), [](MPI_Datatype* type) {
    MPI_Type_free(type);
    delete type;
  });
}

MPI_Request start_posted(const std::shared_ptr<PostOffice>& office,
                         const SplitArguments& arguments) {
  return start_pending(arguments, office->mailbox.size(),
                       [&](PendingCall& call) { call.post(office); });
}

MPI_Request start_gathered(decltype(MPI_Iallgather)* iallgather, MPI_Comm comm,
                           const SplitArguments& arguments) {
  int ranks = 0;
  MPI_Comm_size(comm, &ranks);
  return start_pending(arguments, ranks,
                       [&](PendingCall& call) { call.gather(iallgather, comm, ranks); });
}

void advance_pending_calls() {
  // Letters are rarely spilled, and looking for them takes longer than all the rest.
  constexpr unsigned rounds_between_probes = 32;
  if (pending.count == 0 || pending.is_advancing.exchange(true, std::memory_order_acquire)) return;
  if (pending.count > std::ssize(pending.adopted)) {
    const std::lock_guard lock(pending.mutex);
    pending.adopted.splice(pending.adopted.end(), pending.started);
  }
  if (++pending.rounds % rounds_between_probes == 0) move_spilled_letters();
  pending.adopted.remove_if([](PendingCall& call) {
    if (!call.try_to_finish()) return false;
    const std::lock_guard lock(pending.mutex);
    pending.requests.erase(std::ranges::find(pending.requests, call.request()));
    --pending.count;
    return true;
  });
  pending.is_advancing.store(false, std::memory_order_release);
}

bool has_pending_call(std::span<const MPI_Request> requests) {
  if (pending.count == 0) return false;
  const std::lock_guard lock(pending.mutex);
  return std::ranges::find_first_of(requests, pending.requests) != requests.end();
}

}  // namespace collscope::interposer
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
