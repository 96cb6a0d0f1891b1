// What the ranks tell of a case besides its samples: the phases of its call, and its traffic. Each
// rank's part becomes text, so that it can be gathered, and a line of the launch's details.jsonl
// holds them all.
#pragma once

#include <array>

#include "model/call_profile.hpp"
#include "model/flow.hpp"
#include "results/run_directory.hpp"

namespace collscope::results {

/// Where such a line lies.
struct DetailPlace {
  int launch = 0;
  std::int64_t offset_bytes = 0;
  std::int64_t bytes = 0;
};

/// Beyond this many ranks, a profile holds only a sample of them.
inline constexpr int most_profiled_ranks = 1024;

/// The three ways in which a rank can stand out: its arrival, its own work, and its time off its
/// processor.
using RankDelays = std::array<double, 3>;
RankDelays delays_of(const RankProfile& rank);
/// Some ranks that are the same in every launch and those that stand out most, in ascending order.
std::vector<int> sample_of_ranks(const std::vector<RankDelays>& all);

std::string to_text(const RankProfile& rank);
/// `flows` are one rank's, in the order of their peers.
std::string to_text(const std::vector<Flow>& flows);

/// The profile's own `ranks` are ignored. The text of a rank outside the sample is empty.
std::string profile_line(int case_id, const CallProfile& profile, std::vector<std::string> ranks);
std::string traffic_line(int case_id, const std::vector<std::string>& ranks);

/// Both give nothing if the line is missing or damaged, or has another number of ranks.
std::optional<CallProfile> read_profile(const RunDirectory& run, const DetailPlace& place,
                                        int ranks);
std::optional<std::vector<Flow>> read_flows(const RunDirectory& run, const DetailPlace& place,
                                            int ranks);

}  // namespace collscope::results
