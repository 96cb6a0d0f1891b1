// Turns a Schedule into a flat list of instructions, so that a timed call has nothing to work out.
#pragma once

#include <limits>
#include <vector>

#include <collscope/tracer.hpp>

#include "executor/transport.hpp"

namespace collscope::executor {

enum class Pace {
  /// Each step waits for all its messages.
  lockstep,
  /// A message is waited for only when its memory is needed; see schedule/overlap.hpp. This is for
  /// host memory only.
  overlapped,
};

/// Whether reductions and copies run on a device's stream, and whether the messages do too.
enum class StreamUse { none, local_ops, everything };

struct CompileOptions {
  Pace pace = Pace::lockstep;
  /// If false, a call returns from `start` early, and goes on inside `test` and `wait`.
  bool is_blocking = true;
  StreamUse stream = StreamUse::none;
  /// Longer messages travel in several parts.
  Count max_message_bytes = std::numeric_limits<Count>::max();
};

/// One call of a function of Transport or LocalOps, which `code` names. Offsets are in bytes.
struct Instruction {
  enum class Code : std::uint8_t {
    send,
    receive,
    send_receive,
    start_send,
    start_receive,
    wait,
    reduce,
    copy,
    finish,
    synchronize
  };
  Code code;
  /// The number of the first message that it concerns.
  int message = 0;
  /// The messages to wait for, the elements to reduce, or the bytes to copy.
  Count count = 0;
  Address to{};
  Address left{};
  Address right{};
};

struct CompiledSchedule {
  std::vector<Instruction> instructions;
  /// A transport's owner may rewrite these, for example to translate the peers.
  std::vector<TransportMessage> messages;
  /// Each region, with the index at which its instructions end. The instructions themselves hold no
  /// marks, so that timed calls pay nothing for tracing.
  std::vector<std::pair<Region, std::size_t>> regions;
  Count scratch_bytes = 0;
  bool is_blocking = true;
};

CompiledSchedule compile_schedule(const Schedule& schedule, Datatype datatype,
                                  const CompileOptions& options = {});

}  // namespace collscope::executor
