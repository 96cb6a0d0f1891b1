// Chain scan: segments follow each other from the first rank to the last, and each rank adds its
// operand on the way. A rank sends and receives the vector only once.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/exchange.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& arguments) {
  const int r = b.rank();
  const bool is_last = r + 1 == b.size();
  const bool is_inclusive = b.problem().collective == Collective::scan;
  const Range own = r == 0         ? b.input()
                    : is_inclusive ? b.working_copy()
                                   : apart_from_output(b, b.input());
  const Range onward = is_inclusive || r == 0 || is_last ? own : b.scratch(own.count);
  const Count length = b.segment_count(arguments["segment"]);
  for (Count k = 0; (k - 1) * length < own.count; ++k) {
    StepBuilder step = b.step();
    if (!is_last) step.send(r + 1, segment_of(onward, length, k - 1));
    if (r == 0) continue;
    const Range prefix = segment_of(b.output(), length, k);
    if (is_inclusive) {
      step.recv_reduce(r - 1, prefix);
    } else {
      step.recv(r - 1, prefix);
      if (!is_last) step.reduce(segment_of(onward, length, k), prefix, segment_of(own, length, k));
    }
  }
  if (is_inclusive) b.copy(b.output(), own);
}

const Registration registration{{
    .collective = Collective::scan,
    .name = "chain",
    .summary = "segments pipelined along a chain",
    .rounds = p + segments(n) - 2,
    .bytes = n,
    .parameters = {segment_parameter("256KiB")},
    .keeps_rank_order = true,
    .variant = Collective::exscan,
    .build = build,
}};

}  // namespace
}  // namespace collscope
