// One call of each case on all ranks, in Chrome's trace format, which Perfetto opens. A host is a
// process and a rank a thread; the cases follow each other in time.
#pragma once

#include <set>
#include <span>

#include "model/call_profile.hpp"
#include "support/files.hpp"

namespace collscope::results {

class Timeline {
 public:
  /// `hosts` has one for each rank. False, with nothing added, once a viewer would be overwhelmed.
  bool add(const std::string& title, const CallProfile& profile,
           std::span<const std::string> hosts);
  std::string text() const;

 private:
  int track_of(const std::string& host, int rank);
  void add_rank(const std::string& title, const RankProfile& rank, int process, int thread);

  std::string events_;
  std::vector<std::string> hosts_;
  std::set<std::pair<int, int>> tracks_;
  std::int64_t start_ns_ = 0;
  std::int64_t end_ns_ = 0;
};

/// Whether the file holds the text of a Timeline.
bool is_timeline_file(const fs::path& file);

}  // namespace collscope::results
