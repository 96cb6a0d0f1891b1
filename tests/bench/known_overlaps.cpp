// The overlap that the harness reports, on the real clock, for two calls of 200 us: one that holds
// the processor, and one that needs none.
#include <fmt/format.h>

#include "backend/backend.hpp"
#include "measure/clock.hpp"
#include "measure/overlap_probe.hpp"

using namespace collscope;

namespace {

constexpr std::int64_t call_ns = 200'000;

class Timer final : public SplitCall {
 public:
  explicit Timer(bool blocks) : blocks_(blocks) {}
  void start(const Buffers& /*buffers*/) override {
    end_ns_ = measure::now_ns() + call_ns;
    if (blocks_) wait();
  }
  void wait() override {
    while (measure::now_ns() < end_ns_) continue;
  }

 private:
  bool blocks_;
  std::int64_t end_ns_ = 0;
};

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a benchmark may end by its exception
int main() {
  const auto bootstrap = backend::runtime().start(backend::Runtime::Purpose::timing);
  measure::StartSync start(bootstrap->team());
  for (const bool blocks : {true, false}) {
    Timer timer(blocks);
    const Overlap times =
        measure::measure_overlap(start, timer, {}, {call_ns, 0, 200}, measure::make_stencil_work())
            .times;
    if (bootstrap->team().rank() == 0)
      fmt::print("  a timer that {}: {:.3f}\n", blocks ? "blocks" : "needs no processor",
                 times.hidden_share());
  }
}
