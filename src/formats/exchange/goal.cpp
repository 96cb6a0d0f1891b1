#include "formats/exchange/goal.hpp"

#include <cmath>

#include <fmt/format.h>

namespace collscope::exchange {

GoalRank::GoalRank(std::ostream& out, int rank, double local_gbs)
    : out_(out), local_gbs_(local_gbs) {
  out << fmt::format("\nrank {} {{\n", rank);
}

Count GoalRank::add(const std::string& operation, const Labels& after) {
  out_ << fmt::format("l{}: {}\n", ++labels_, operation);
  for (const Count label : after) out_ << fmt::format("l{} requires l{}\n", labels_, label);
  return labels_;
}

GoalRank::Labels GoalRank::communicate(const Schedule& schedule, Count element_bytes,
                                       const std::vector<int>& members, Labels after) {
  for (const Step& step : schedule.steps) {
    if (after.size() > 2) after = join(after);
    Labels transfers;
    Count local_bytes = 0;
    for (const Operation& op : step.operations) {
      const Count bytes = op.count * element_bytes;
      if (!op.is_transfer() || op.kind == Operation::Kind::recv_reduce) local_bytes += bytes;
      if (!op.is_transfer()) continue;
      const bool sends = op.is_outgoing();
      const int peer = members[op.peer];
      // LogGOPSim miscomputes an empty message.
      transfers.push_back(
          add(fmt::format("{} {}b {} {} tag {}", sends ? "send" : "recv", std::max<Count>(bytes, 1),
                          sends ? "to" : "from", peer, tags_[{peer, sends}]++),
              after));
    }
    if (!transfers.empty()) after = std::move(transfers);
    if (local_gbs_ > 0 && local_bytes > 0) {
      after = {
          add(fmt::format("calc {}", std::llround(static_cast<double>(local_bytes) / local_gbs_)),
              after)};
    }
  }
  return after;
}

GoalRank::Labels GoalRank::compute(std::int64_t time_ns, const Labels& after) {
  return time_ns == 0 ? after : join({add(fmt::format("calc {} cpu 1", time_ns), after)}, 1);
}

// Across CPUs, LogGOPSim waits only for an operation's start. This one cannot start before its CPU
// has ended the others.
GoalRank::Labels GoalRank::join(const Labels& after, int cpu) {
  return {add(fmt::format("calc 0 cpu {}", cpu), after)};
}

}  // namespace collscope::exchange
