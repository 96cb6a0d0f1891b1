// Carrying out one call of the application's by a rule, or deciding that the library gets it.
#pragma once

#include <climits>

#include "mpi/interposer/call_arguments.hpp"
#include "mpi/interposer/comm_state.hpp"
#include "mpi/interposer/staging.hpp"

namespace collscope::interposer {

template <Collective collective>
class Serving {
  using Traits = Signature<collective>;

 public:
  Serving(Replacer& replacer, CommState& state) : replacer_(replacer), state_(state) {}

  /// The quick way out for most calls that pass through. It gives the answer that `serve` would.
  [[gnu::always_inline]] bool passes_quickly(const CallArguments& given) {
    if (collective == Collective::barrier) return false;
    const BufferArgument& block = Traits::sizing(given, state_.rank());
    const TypeFacts* facts = predefined_facts(block.type);
    if (Traits::is_reduction && (facts == nullptr || !has_kernel(given, *facts)))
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
    Call call{.collective = collective,
              .ranks = state_.size(),
              .datatype = Datatype::uint8,
              .root = given.root,
              .in_place = operands.in_place && knows_of_in_place,
              .count = operands.bytes};
    if (Traits::is_reduction) {
      const TypeFacts& facts = *predefined_facts(given.receive.type);
      call.datatype = *facts.element;
      call.op = *op_of(given.op);
      call.count >>= std::countr_zero(static_cast<std::uint64_t>(facts.bytes));
    }
    CommResources* resources = state_.acquire(collective, rounds_off(call.datatype));
    if (resources == nullptr) return false;
    const bool is_served = serve_with(*resources, call, operands);
    state_.return_loan();
    return is_served;
  }

  /// For a cause that holds on all ranks of a correct program. Always false.
  bool pass(Cause cause, Count example = 0) {
    if (CommResources* resources = state_.resources()) resources->vote().abstain();
    replacer_.tally.add_passed(collective, cause, example);
    return false;
  }

 private:
  // Only the root of a rooted call knows that it works in place. A reduce_scatter in place must
  // leave all but its first block alone, which the schedules do not.
  static constexpr bool knows_of_in_place = collective == Collective::allreduce ||
                                            collective == Collective::allgather ||
                                            collective == Collective::alltoall;

  static bool rounds_off(Datatype datatype) {
    return datatype == Datatype::float32 || datatype == Datatype::float64;
  }

  // MPI defines only the bitwise operators on MPI_BYTE, and only the others on floating point.
  static bool has_kernel(const CallArguments& given, const TypeFacts& facts) {
    const std::optional<Op> op = op_of(given.op);
    if (!op) return false;
    const bool is_bitwise = op == Op::band || op == Op::bor || op == Op::bxor;
    return is_bitwise ? !rounds_off(*facts.element) : given.receive.type != MPI_BYTE;
  }

  LiveRule* rule_for(Count bytes) const {
    const bool is_served = collective == Collective::barrier || (bytes > 0 && bytes <= INT_MAX);
    return is_served ? state_.rule_for(collective, bytes) : nullptr;
  }

  bool serve_with(CommResources& resources, const Call& call, const Operands& operands) {
    LiveRule* live = rule_for(operands.bytes);
    if (live == nullptr) return pass(Cause::other_size, operands.bytes);
    if (!live->has_same_bits && rounds_off(call.datatype) && !replacer_.any_bits)
      return pass(Cause::other_bits);
    const std::uint64_t fingerprint = mpi::fingerprint_of(call);
    Prepared* prepared = resources.prepared_for(*live, call, fingerprint);
    if (prepared == nullptr) return pass(Cause::unsupported);
    if (operands.validity == Validity::doubtful) {
      resources.vote().veto(state_.comm());
      replacer_.tally.add_passed(collective, Cause::arguments);
      return false;
    }
    const Ends ends = ends_of(operands, call.root);
    const StagedBuffers buffers(ends, prepared->scratch_bytes(), replacer_.world.self.get());
    if (!resources.vote().run(*prepared, buffers.get(), fingerprint, live->uses_shared_memory,
                              state_.comm())) {
      replacer_.tally.add_passed(collective, Cause::ranks_differ);
      return false;
    }
    buffers.deliver();
    replacer_.tally.add_replaced(*live);
    return true;
  }

  Ends ends_of(const Operands& operands, int root) const {
    const Operand& send = operands.send;
    const Operand& receive = operands.receive;
    if (!operands.in_place) return {send, receive};
    if (knows_of_in_place) return {.output = receive, .is_in_place = true};
    if (collective == Collective::scatter)
      return {.input = send, .discarded_bytes = send.bytes() / state_.size()};
    if (collective == Collective::reduce_scatter) {
      Operand whole = receive;
      whole.count *= state_.size();
      return {.input = whole, .output = receive, .stages_output = true};
    }
    return {
        .input = collective == Collective::gather ? receive.block(root, state_.size()) : receive,
        .output = receive,
        .stages_input = true};
  }

  Replacer& replacer_;
  CommState& state_;
};

}  // namespace collscope::interposer
