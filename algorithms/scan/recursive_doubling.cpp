// Scan by recursive doubling. At distance d a rank holds the reduction of the d ranks that end with
// itself. It sends that d ranks ahead, and puts what comes from d ranks behind on the left of it.
//
// Source: Hillis and Steele, CACM 1986.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/exchange.hpp>

namespace collscope {
namespace {

using namespace cost;

// The first rank only copies its operand, and does that last, when nobody waits for it.
void inclusive(const Builder& b) {
  const Range work = b.rank() == 0 ? b.input() : b.working_copy();
  for (int distance = 1; distance < b.size(); distance *= 2) {
    StepBuilder step = b.step();
    if (b.rank() + distance < b.size()) step.send(b.rank() + distance, work);
    if (b.rank() >= distance) step.recv_reduce(b.rank() - distance, work);
  }
  b.copy(b.output(), work);
}

// The output leaves this rank's operand out, so that is added to each message.
void exclusive(const Builder& b) {
  const int r = b.rank();
  const Range own = r == 0 ? b.input() : apart_from_output(b, b.input());
  const Range with_own = b.scratch(r > 0 && r + 2 < b.size() ? own.count : 0);
  for (int distance = 1; distance < b.size(); distance *= 2) {
    const bool sends = r + distance < b.size();
    const bool has_prefix = r > 0 && distance > 1;
    if (sends && has_prefix) b.step().reduce(with_own, b.output(), own);
    StepBuilder step = b.step();
    if (sends) step.send(r + distance, has_prefix ? with_own : own);
    if (r < distance) continue;
    has_prefix ? step.recv_reduce(r - distance, b.output()) : step.recv(r - 1, b.output());
  }
}

void build(const Builder& b, const Arguments& /*arguments*/) {
  b.problem().collective == Collective::scan ? inclusive(b) : exclusive(b);
}

const Registration registration{{
    .collective = Collective::scan,
    .name = "recursive_doubling",
    .summary = "passes the whole vector at distances 1, 2, 4, ...",
    .rounds = lg(p),
    .bytes = n * lg(p),
    .keeps_rank_order = true,
    .variant = Collective::exscan,
    .build = build,
}};

}  // namespace
}  // namespace collscope
