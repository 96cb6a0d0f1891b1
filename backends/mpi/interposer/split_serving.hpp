// Starting a nonblocking call by a rule, and setting a persistent one up.
//
// A nonblocking start must not wait, so there is no vote. The decision rests on the size, which the
// ranks of a correct program know alike, and on whether the communicator has been set up.
#pragma once

#include "mpi/interposer/requests.hpp"
#include "mpi/interposer/serving.hpp"

namespace collscope::interposer {

/// One rank's view of a call whose arguments look valid.
struct SplitOperands {
  Call call;
  Operand input;
  Operand output;
  Validity validity;
};

class SplitServing : public RuledCall {
 public:
  using RuledCall::RuledCall;

  /// Nothing, with the cause noted, if the call is to pass through.
  template <Collective collective>
  std::optional<SplitOperands> examine(const CallArguments& given) {
    using Traits = Signature<collective>;
    MPI_Datatype type = given.receive.type;
    if (Traits::is_reduction && !has_kernel(given.op, type, predefined_facts(type)))
      return note(Cause::no_kernel);
    const Operands operands =
        Traits::examine(given, state_.rank(), state_.size(), replacer_.world.self.get());
    if (operands.validity == Validity::invalid) return note(Cause::arguments);
    return SplitOperands{Traits::call_of(given, operands, state_.size()),
                         Traits::input_of(operands, state_.rank(), state_.size()), operands.receive,
                         operands.validity};
  }

  /// Returns the request, or nothing where the call is to pass through.
  std::optional<MPI_Request> start(const SplitOperands& operands,
                                   decltype(MPI_Iallgather)* library_iallgather);
  /// `request` is the library's, for the same call. Collective.
  void adopt(const SplitOperands& operands, MPI_Request request);

 private:
  std::nullopt_t note(Cause cause, Count example = 0) {
    replacer_.tally.add_passed(function_, cause, example);
    return std::nullopt;
  }
  LiveRule* rule_for_posting(const Call& call) const;
  SplitArguments arguments_of(const SplitOperands& operands) const;
};

}  // namespace collscope::interposer
