#include "mpi/interposer/split_serving.hpp"

namespace collscope::interposer {
namespace {

// What a vote on a set-up runs.
struct NoCall final : Prepared {
  void run(const Buffers& /*buffers*/) override {}
};

}  // namespace

LiveRule* SplitServing::rule_for_posting(const Call& call) const {
  return call.bytes() <= shm::Mailbox::most_bytes ? rule_for(call.bytes()) : nullptr;
}

SplitArguments SplitServing::arguments_of(const SplitOperands& operands) const {
  return {shm::PostedResult(operands.call, state_.rank()), KeptOperand(operands.input),
          KeptOperand(operands.output), mpi::fingerprint_of(operands.call),
          replacer_.world.self.get()};
}

std::optional<MPI_Request> SplitServing::start(const SplitOperands& operands,
                                               decltype(MPI_Iallgather)* library_iallgather) {
  const Call& call = operands.call;
  LiveRule* live = rule_for_posting(call);
  if (live == nullptr) return note(Cause::other_size, call.bytes());
  CommResources* resources = state_.resources();
  if (resources != nullptr && !resources->post_office()) return note(Cause::unsupported);
  // Two operands give the same bits in either order.
  const bool needs_same_bits = rounds_off(call.datatype) && call.ranks > 2;
  if (resources == nullptr && !needs_same_bits) return note(Cause::not_set_up);
  replacer_.tally.add_replaced(*live);
  return resources != nullptr
             ? start_posted(resources->post_office(), arguments_of(operands))
             : start_gathered(library_iallgather, state_.comm(), arguments_of(operands));
}

// Persistent calls may start in any order, so each has a mailbox of its own.
void SplitServing::adopt(const SplitOperands& operands, MPI_Request request) {
  const Call& call = operands.call;
  with_resources(call.datatype, [&](CommResources& resources) {
    LiveRule* live = rule_for_posting(call);
    if (live == nullptr) return pass(Cause::other_size, call.bytes());
    if (operands.validity == Validity::doubtful) return veto(resources);
    NoCall nothing;
    const mpi::Ballot ballot{~mpi::fingerprint_of(call)};
    if (!resources.vote().run(nothing, {}, ballot, false, state_.comm())) {
      note(Cause::ranks_differ);
      return false;
    }
    std::shared_ptr<PostOffice> office = resources.open_post_office(call.bytes());
    if (!office) return pass(Cause::unsupported);
    adopt_persistent(request, [office = std::move(office), arguments = arguments_of(operands),
                               &tally = replacer_.tally, live] {
      tally.add_replaced(*live);
      return start_posted(office, arguments);
    });
    return true;
  });
}

}  // namespace collscope::interposer
