// How far checking changes the times of the calls that it checks. Blocks without a check, with one,
// and with one and priming calls take turns in one launch. Prints the two ratios to the first.
//
//   check_effect COLLECTIVE BYTES...
#include <algorithm>
#include <cstdio>

#include <fmt/format.h>

#include "backend/backend.hpp"
#include "measure/sampler.hpp"
#include "stats/quantiles.hpp"

namespace collscope {
namespace {

void compare_checks(backend::Bootstrap* bootstrap, Collective collective, Count bytes) {
  measure::Team& team = bootstrap->team();
  const Call call{.collective = collective, .ranks = team.size(), .count = bytes / 4};
  backend::Backends backends(*bootstrap);
  const auto prepared = backends.implementation({call, default_algorithm}).prepare(call);
  const measure::Workspace workspace(call, team.rank(), prepared->scratch_bytes());
  const std::int64_t samples = std::clamp<Count>(2'000'000 / bytes, 6, 300);
  measure::StartSync start(team);
  const auto median_ns = [&](measure::CallCheck::Kind kind, bool checks) {
    measure::CallCheck check(team, workspace, *prepared, 1, kind);
    const measure::Samples taken = measure::take_samples(start, *prepared, workspace.buffers(),
                                                         samples, 1, checks ? &check : nullptr);
    if (taken.error) throw std::runtime_error(*taken.error);
    return stats::median({taken.times_ns.begin() + 1 + samples / 5, taken.times_ns.end()});
  };
  std::vector<double> unprimed;
  std::vector<double> primed;
  for (int round = 0; round < 21; ++round) {
    const double unchecked_ns = median_ns(measure::CallCheck::Kind::repeated, false);
    unprimed.push_back(median_ns(measure::CallCheck::Kind::repeated, true) / unchecked_ns);
    primed.push_back(median_ns(measure::CallCheck::Kind::primed, true) / unchecked_ns);
  }
  if (team.rank() == 0) fmt::print("{} {}\n", stats::median(unprimed), stats::median(primed));
}

}  // namespace
}  // namespace collscope

int main(int argc, char** argv) {
  using namespace collscope;
  try {
    const auto bootstrap = backend::runtime().start(backend::Runtime::Purpose::timing);
    for (int i = 2; i < argc; ++i) {
      compare_checks(bootstrap.get(), parse_collective(argv[1]), std::stoll(argv[i]));
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
