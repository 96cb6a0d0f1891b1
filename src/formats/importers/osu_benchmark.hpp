// Which of the OSU Micro-Benchmarks a banner or a command names.
#pragma once

#include "formats/importers/log_table.hpp"

namespace collscope::importers {

struct OsuBenchmark {
  std::optional<Collective> collective{};
  Mode mode = Mode::blocking;
  Memory memory = Memory::host;
  std::string version{};
  std::string library{};
  /// Why its tables are left out; empty if they are not.
  std::string refusal{};
  /// It runs on any number of pairs, and not on one.
  bool has_pairs = false;
};

/// `OSU MPI-CUDA Non-blocking All-to-All Personalized Exchange Latency Test v7.4`
OsuBenchmark benchmark_in_banner(const Words& words);
/// `osu_allreduce`, `osu_iallreduce`, `osu_allreduce_persistent`, `osu_bw`
OsuBenchmark benchmark_of_program(const std::string& program);
/// `places` is as `LoggedCommand::buffer_places` gives it.
void take_buffer_places(const std::string& places, OsuBenchmark& into);

}  // namespace collscope::importers
