// An NCCL communicator that is made when first needed, and again after it has been aborted.
#pragma once

#include <set>

#include "gpu/nccl/context.hpp"

namespace collscope::gpu {

enum class Registration : std::uint8_t { none, local, symmetric };

/// Cases share a communicator only if they agree in all of this. NCCL uses a registration for any
/// call in those buffers, and a live graph slows the other calls of its communicator.
struct CommunicatorKind {
  NcclChoice choice{};
  Split split{};
  bool graph = false;
  Registration registration = Registration::none;
  /// With windows, the algorithm's name. NCCL cannot tell two windows on the same buffer apart.
  std::string window_owner{};

  auto operator<=>(const CommunicatorKind&) const = default;
};

/// Something that refers to a communicator, and must go before it does.
class Attachment {
 public:
  virtual ~Attachment() = default;
  /// Registrations are only forgotten here, since undoing them could wait for a call that hangs.
  virtual void detach() noexcept = 0;
};

class NcclCommunicator {
 public:
  NcclCommunicator(NcclContext& context, CommunicatorKind kind);
  ~NcclCommunicator();
  NcclCommunicator(const NcclCommunicator&) = delete;
  NcclCommunicator& operator=(const NcclCommunicator&) = delete;

  /// Collective over the whole team, with the choice shown. If any rank has lost its communicator,
  /// all make new ones. If that fails on any rank, all throw.
  void connect();
  /// Puts the forced choice into the environment, where NCCL looks for it when a communicator is
  /// made and again in each call; and takes it out.
  void show_choice();
  void hide_choice() noexcept { context_.variables.restore(); }
  /// Forcing LL128 makes NCCL skip its own check of the links, and then data can be corrupted. This
  /// gives the reason if NCCL would not use the forced protocol by itself. Collective over the
  /// whole team, with the choice shown.
  Refusal refuse_unsafe_protocol(Collective collective);
  /// Frees it without waiting for any peer.
  void abort() noexcept;
  /// Throws if it has been aborted.
  ncclComm_t get() const;
  int rank() const { return seat_.rank; }
  const NcclContext& context() const { return context_; }
  const CommunicatorKind& kind() const { return kind_; }
  /// From the table that NCCL logged when it made this one. Only rank 0 of an untimed launch has
  /// it.
  const UsableChoices& usable_choices() const { return usable_choices_; }

  /// Aborts on a failure, and throws: Unsupported where NCCL cannot serve a forced choice.
  void check(ncclResult_t result);
  /// Polls the stream and the communicator's errors, and yields between polls. After an error or
  /// the deadline, it aborts and throws.
  void wait();

  std::set<Attachment*> attachments;

 private:
  bool needs_collnet() const;
  bool is_refusal(ncclResult_t result) const;
  UsableChoices ask_for_allowed_choices();

  NcclContext& context_;
  CommunicatorKind kind_;
  int ranks_;
  Split::Seat seat_;
  ncclComm_t comm_ = nullptr;
  UsableChoices usable_choices_;
};

/// Runs `calls` as one group, which may lie within another. Returns the first failure.
template <class Calls>
ncclResult_t in_group(Calls calls) {
  if (const ncclResult_t result = ncclGroupStart(); result != ncclSuccess) return result;
  const ncclResult_t first_failure = calls();
  const ncclResult_t result = ncclGroupEnd();
  return first_failure != ncclSuccess ? first_failure : result;
}

}  // namespace collscope::gpu
