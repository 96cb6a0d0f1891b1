// One run of a program of nccl-tests, as both its text and its JSON describe it.
#pragma once

#include "importers/harvest.hpp"

namespace collscope {

/// One half of a printed row.
struct NcclTestRow {
  Count bytes = 0;
  std::string type{};
  std::string op{};
  /// Negative for none.
  int root = -1;
  bool in_place = false;
  double time_ns = 0;
  /// Bus bandwidth over algorithm bandwidth; 0 where too few digits were printed.
  double bus_factor = 0;
  std::int64_t wrong_elements = 0;
  std::int64_t iterations = 0;
  /// Nothing if it was not checked out of place either. Alltoall is never checked in place.
  std::optional<bool> is_checked_in_place{};
};

struct NcclTest {
  /// Such as `all_reduce_perf`; empty where the output does not say.
  std::string program{};
  std::string version{};
  std::string nccl_version{};
  std::string started{};
  std::string gpu{};
  /// Of the first communicator's ranks.
  std::map<std::int64_t, std::string> hosts{};
  std::int64_t communicators = 1;
  /// Its options -m and -G.
  std::int64_t aggregated_calls = 1;
  std::int64_t graph_launches = 0;
  std::map<std::string, std::string> environment{};
  bool has_host_times = false;
  /// The footer's verdict.
  bool has_failed = false;
  std::vector<NcclTestRow> rows{};
};

/// `2.28.9` from 22809.
std::string nccl_version_text(std::int64_t code);

/// Throws InputError if it lacks the collective or the ranks, and the hints do too.
void add_nccl_test(const NcclTest& test, const SourceFile& file, Harvest& harvest);

}  // namespace collscope
