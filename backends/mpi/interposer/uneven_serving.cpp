#include "mpi/interposer/uneven_serving.hpp"

namespace collscope::interposer {

bool UnevenServing::serve(const UnevenArguments& given) {
  const Collective collective = function_.collective;
  Call call{.collective = collective,
            .ranks = state_.size(),
            .datatype = Datatype::uint8,
            .root = given.root};
  if (reduces(collective)) {
    const TypeFacts* facts = predefined_facts(given.send.type);
    if (!has_kernel(given.op, given.send.type, facts)) return pass(Cause::no_kernel);
    call.datatype = *facts->element;
    call.op = *op_of(given.op);
  }
  UnevenWorkspace& workspace = state_.uneven_workspace();
  const UnevenOperands operands = examine_uneven(collective, given, state_.rank(), state_.size(),
                                                 replacer_.world.self.get(), workspace);
  if (operands.validity == Validity::invalid) return pass(Cause::arguments);
  call.count = workspace.problem.count;
  call.in_place = workspace.problem.in_place;
  return with_resources(call.datatype, [&](CommResources& resources) {
    LiveRule* live = rule_for(has_private_counts(collective) ? 1 : call.bytes());
    if (live == nullptr) return pass(Cause::other_size, call.bytes());
    if (operands.validity == Validity::doubtful && has_private_counts(collective))
      return veto(resources);
    return carry_out(resources, *live, resources.prepared_for(*live, call, workspace.problem),
                     operands.validity, ends_of(operands));
  });
}

Ends UnevenServing::ends_of(const UnevenOperands& operands) const {
  const Operand& send = operands.send;
  const Operand& receive = operands.receive;
  if (!operands.in_place) return {send, receive};
  switch (function_.collective) {
    case Collective::gatherv:
      return {.input = operands.own_block, .output = receive, .stages_input = true};
    case Collective::scatterv:
      return {.input = send, .discarded_bytes = operands.own_block.bytes()};
    case Collective::reduce_scatter:
      return {.input = send, .output = receive, .stages_output = true};
    default:
      return {.output = receive, .is_in_place = true};
  }
}

}  // namespace collscope::interposer
