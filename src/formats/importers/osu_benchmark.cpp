#include "formats/importers/osu_benchmark.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.hpp"

namespace collscope::importers {
namespace {

// By its program's name without `osu_`, and by the words of its banner between `MPI` and `Test`.
struct OsuPointToPoint {
  std::string_view name;
  std::string_view title;
  Collective collective;
  bool has_pairs;
};
constexpr std::array<OsuPointToPoint, 4> osu_point_to_point{
    {{"latency", "Latency", Collective::pingpong, false},
     {"multi_lat", "Multi Latency", Collective::pingpong, true},
     {"bw", "Bandwidth", Collective::stream, false},
     {"mbw_mr", "Multiple Bandwidth / Message Rate", Collective::stream, true}}};

void take_point_to_point(const OsuPointToPoint* found, std::string_view called,
                         OsuBenchmark& into) {
  if (found == osu_point_to_point.end()) {
    into.refusal = other_pattern(called);
    return;
  }
  into.collective = found->collective;
  into.has_pairs = found->has_pairs;
}

}  // namespace

// A build for GPUs has one banner, wherever the two buffers lie.
void take_buffer_places(const std::string& places, OsuBenchmark& into) {
  if (places == "HH" || places == "DD") {
    into.memory = places == "HH" ? Memory::host : Memory::device;
  } else if (!places.empty()) {
    into.refusal = "its buffers are managed, or lie in two kinds of memory";
  }
}

OsuBenchmark benchmark_in_banner(const Words& words) {
  const std::string title = joined(words);
  const bool is_nonblocking = support::to_lower(words[2]) == "non-blocking";
  const bool is_mpi = words[1] == "MPI" || words[1].starts_with("MPI-");
  const bool is_ccl = words[1].ends_with("CCL");
  OsuBenchmark benchmark{
      .collective = if_known(parse_collective, words[is_nonblocking ? 3 : 2]),
      .mode = is_nonblocking                  ? Mode::nonblocking
              : contains(title, "Persistent") ? Mode::persistent
                                              : Mode::blocking,
      .memory = words[1] == "MPI" ? Memory::host : Memory::device,
      .version = words.back().starts_with('v') ? " " + std::string(words.back().substr(1)) : "",
      .library = is_ccl ? std::string(words[1]) : ""};
  const bool is_pairwise =
      support::glob_matches("@(Latency|Bandwidth|Bi-Directional|Multi*)", words[2], true);
  if ((is_mpi || is_ccl) && is_pairwise) {
    const std::string kind = joined({words.begin() + 2, std::ranges::find(words, "Test")});
    take_point_to_point(std::ranges::find(osu_point_to_point, kind, &OsuPointToPoint::title),
                        fmt::format("\"{}\"", title), benchmark);
  } else if (!benchmark.collective || !(is_mpi || is_ccl)) {
    benchmark.refusal = fmt::format("\"{}\" is no collective that collscope measures", title);
  }
  return benchmark;
}

OsuBenchmark benchmark_of_program(const std::string& program) {
  if (!program.starts_with("osu_")) return {};
  constexpr std::string_view persistent = "_persistent";
  const std::string name = program.substr(4, program.find(persistent) - 4);
  OsuBenchmark benchmark{if_known(parse_collective, without_prefix(name, "i")),
                         program.ends_with(persistent) ? Mode::persistent : Mode::blocking};
  if (support::glob_matches("@(latency*|bw*|bibw|mbw_mr|multi_lat)", name, true)) {
    take_point_to_point(
        std::ranges::find(osu_point_to_point, program.substr(4), &OsuPointToPoint::name), program,
        benchmark);
  }
  return benchmark;
}

}  // namespace collscope::importers
