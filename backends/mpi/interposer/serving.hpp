// Carrying out one blocking call of the application's by a rule, or deciding that the library gets
// it.
#pragma once

#include <climits>

#include "mpi/interposer/call_arguments.hpp"
#include "mpi/interposer/comm_state.hpp"
#include "mpi/interposer/staging.hpp"

namespace collscope::interposer {

/// What is the same for every collective.
class RuledCall {
 public:
  RuledCall(Replacer& replacer, CommState& state, Function function)
      : replacer_(replacer), state_(state), function_(function) {}

  /// For a cause that holds on all ranks of a correct program. Always false.
  bool pass(Cause cause, Count example = 0) {
    if (CommResources* resources = state_.resources()) resources->vote().abstain();
    replacer_.tally.add_passed(function_, cause, example);
    return false;
  }

 protected:
  LiveRule* rule_for(Count bytes) const {
    const bool is_served =
        function_.collective == Collective::barrier || (bytes > 0 && bytes <= INT_MAX);
    return is_served ? state_.rule_for(function_, bytes) : nullptr;
  }

  /// Runs `serve` with the communicator's resources, if it can have any.
  template <class Serve>
  bool with_resources(Datatype datatype, Serve serve) {
    CommResources* resources = state_.acquire(function_, rounds_off(datatype));
    if (resources == nullptr) return false;
    const bool is_served = serve(*resources);
    state_.return_loan();
    return is_served;
  }

  [[gnu::always_inline]] bool carry_out(CommResources& resources, LiveRule& live,
                                        const PreparedCall& call, Validity validity,
                                        const Ends& ends) {
    if (!call.prepared) return pass(Cause::unsupported);
    if (validity == Validity::doubtful) return veto(resources);
    const StagedBuffers buffers(ends, call.prepared->scratch_bytes(), replacer_.world.self.get());
    if (!resources.vote().run(*call.prepared, buffers.get(), call.ballot, live.uses_shared_memory,
                              state_.comm())) {
      replacer_.tally.add_passed(function_, Cause::ranks_differ);
      return false;
    }
    buffers.deliver();
    replacer_.tally.add_replaced(live);
    return true;
  }

  /// For a cause that may hold on this rank alone. Always false.
  bool veto(CommResources& resources) {
    resources.vote().veto(state_.comm());
    replacer_.tally.add_passed(function_, Cause::arguments);
    return false;
  }

  Replacer& replacer_;
  CommState& state_;
  Function function_;
};

/// For the collectives with equal blocks, or with none.
template <Collective collective>
class Serving : public RuledCall {
  using Traits = Signature<collective>;

 public:
  Serving(Replacer& replacer, CommState& state) : RuledCall(replacer, state, {collective}) {}

  /// The quick way out for most calls that pass through. It gives the answer that `serve` would.
  [[gnu::always_inline]] bool passes_quickly(const CallArguments& given) {
    if (collective == Collective::barrier) return false;
    const BufferArgument& block = Traits::sizing(given, state_.rank());
    const TypeFacts* facts = predefined_facts(block.type);
    if (Traits::is_reduction && !has_kernel(given.op, block.type, facts))
      return !pass(Cause::no_kernel);
    if (facts == nullptr || state_.resources() == nullptr || block.count < 0 ||
        block.count > INT_MAX) {
      return false;
    }
    const Count bytes = Traits::whole(block.count * facts->bytes, state_.size());
    return rule_for(bytes) == nullptr && !pass(Cause::other_size, bytes);
  }

  /// After `passes_quickly`. False where the call is to pass through.
  bool serve(const CallArguments& given) {
    const Operands operands =
        Traits::examine(given, state_.rank(), state_.size(), replacer_.world.self.get());
    if (operands.validity == Validity::invalid) return pass(Cause::arguments);
    Call call = Traits::call_of(given, operands, state_.size());
    call.in_place = operands.in_place && knows_of_in_place;
    return with_resources(call.datatype, [&](CommResources& resources) {
      LiveRule* live = rule_for(operands.bytes);
      if (live == nullptr) return pass(Cause::other_size, operands.bytes);
      if (!live->has_same_bits && rounds_off(call.datatype) && !replacer_.any_bits)
        return pass(Cause::other_bits);
      call.collective = live->rule.series.collective;
      return carry_out(resources, *live, resources.prepared_for(*live, call), operands.validity,
                       ends_of(operands));
    });
  }

 private:
  // Only the root of a rooted call knows that it works in place. A reduce_scatter in place must
  // leave all but its first block alone, which the schedules do not.
  static constexpr bool knows_of_in_place =
      !has_root(collective) && base_of(collective) != Collective::reduce_scatter;

  Ends ends_of(const Operands& operands) const {
    const Operand& send = operands.send;
    const Operand& receive = operands.receive;
    if (!operands.in_place) return {send, receive};
    if (knows_of_in_place) return {.output = receive, .is_in_place = true};
    if (collective == Collective::scatter)
      return {.input = send, .discarded_bytes = send.bytes() / state_.size()};
    return {.input = Traits::input_of(operands, state_.rank(), state_.size()),
            .output = receive,
            .stages_input = has_root(collective),
            .stages_output = !has_root(collective)};
  }
};

}  // namespace collscope::interposer
