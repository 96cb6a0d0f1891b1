// Writes a run of made-up times through the runner's own writer, to measure the readers on:
// 10,000 cases (5 collectives, 5 rank counts, 10 sizes, 40 algorithms) in 6 rounds, with a little
// over 10^8 timed samples.
//
//   large_run DIRECTORY
#include <cmath>

#include <fmt/format.h>

#include "results/launch_log.hpp"
#include "support/random.hpp"

namespace collscope {
namespace {

constexpr int rounds = 6;
constexpr int blocks = 8;
constexpr std::int64_t warm_up = 4;
constexpr std::int64_t timed = 209;
constexpr std::array rank_counts{4, 8, 16, 32, 64};

std::vector<Case> every_case() {
  std::vector<Case> cases;
  for (const int ranks : rank_counts) {
    for (int collective = 0; collective < 5; ++collective) {
      for (int size = 0; size < 10; ++size) {
        const Call call{.collective = all_collectives.at(collective),
                        .ranks = ranks,
                        .count = Count{64} << (2 * size)};
        cases.push_back({call, default_algorithm});
        for (int i = 1; i < 40; ++i) cases.push_back({call, fmt::format("ref/made_up_{:02}", i)});
      }
    }
  }
  return cases;
}

double fraction(std::uint64_t seed, std::uint64_t value) {
  return static_cast<double>(support::below(support::mix(seed, value), 1000)) / 1000;
}

void write_case(results::LaunchWriter& writer, int round, int id, const Call& call) {
  const double latency_ns = 500 * std::log2(call.ranks) * (1 + 3 * fraction(1, id % 40));
  const double flow_ns = static_cast<double>(call.bytes()) / 10 * (1 + 3 * fraction(2, id % 40));
  const double typical_ns = (latency_ns + flow_ns) * (1 + fraction(id, round) / 10);
  Outcome outcome{.status = Status::ok, .setup_ns = 1234, .first_call_ns = 56789};
  std::vector<std::int64_t> samples_ns;
  for (int block = 0; block < blocks; ++block) {
    writer.begin(id);
    outcome.blocks.push_back({Count{1'000'000} * (id * blocks + block), warm_up, timed});
    for (int i = 0; i < warm_up + timed; ++i) {
      samples_ns.push_back(std::llround(typical_ns * (1 + fraction(id, samples_ns.size()) / 5)));
    }
  }
  writer.commit(id, outcome, samples_ns);
}

void write_run(const results::RunDirectory& run) {
  const std::vector<Case> cases = every_case();
  run.create({"large",
              "2000-01-01T00:00:00Z",
              1,
              "made-up MPI",
              {{"measure", {{"launches", 6}}}},
              support::Json::object(),
              cases});
  for (int round = 1; round <= rounds; ++round) {
    for (const int ranks : rank_counts) {
      results::LaunchWriter writer(run.add_launch(), {round, ranks / 4});
      for (int id = 0; id < std::ssize(cases); ++id) {
        if (cases[id].call.ranks == ranks) write_case(writer, round, id, cases[id].call);
      }
    }
  }
}

}  // namespace
}  // namespace collscope

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): it shows the cause
  if (argc != 2) return 2;
  collscope::write_run(collscope::results::RunDirectory(argv[1]));
}
