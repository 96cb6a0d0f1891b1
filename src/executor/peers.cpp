#include "executor/peers.hpp"

#include "model/algorithm_id.hpp"

namespace collscope::executor {

std::unique_ptr<Prepared> prepare_schedule(const Schedule& schedule, const Call& call,
                                           const Peers& peers, CompileOptions options,
                                           std::unique_ptr<LocalOps> local) {
  options.is_blocking = call.mode == Mode::blocking;
  options.max_message_bytes = std::min(options.max_message_bytes, peers.max_message_bytes());
  CompiledSchedule compiled = compile_schedule(schedule, call.datatype, options);
  std::unique_ptr<Transport> transport = peers.transport(compiled.messages, call.mode);
  if (!local) local = std::make_unique<LocalOps>(call.datatype, call.op);
  return make_executor(std::move(compiled), std::move(transport), std::move(local));
}

Pace pace_of(std::string_view algorithm) {
  return AlgorithmId(algorithm).executor == "overlap" ? Pace::overlapped : Pace::lockstep;
}

}  // namespace collscope::executor
